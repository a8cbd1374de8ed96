/* Two processes without the C library, so that every version of perf has the same names. */
static long enter_kernel(long number, long argument) {
  long result = 0;
  __asm__ volatile("xor %%esi, %%esi; xor %%edx, %%edx; xor %%r10d, %%r10d; syscall"
                   : "=a"(result)
                   : "a"(number), "D"(argument)
                   : "rcx", "rdx", "rsi", "r10", "r11", "memory");
  return result;
}

enum { sched_yield = 24, fork_process = 57, exit_process = 60, wait_for = 61 };

static volatile int total;

__attribute__((always_inline)) static inline void note(int value) { total += value; }
static void add(int value) { note(value); }
static int depth_of(int levels) { return levels == 0 ? 0 : 1 + depth_of(levels - 1); }

static void job(int number) {
  add(depth_of(number % 4));
  add(1);
}

static void work(void) {
  for (int number = 0; number < 60; ++number) {
    job(number);
    if (number % 10 == 0) enter_kernel(sched_yield, 0);
  }
}

void _start(void) {
  const long child = enter_kernel(fork_process, 0);
  work();
  if (child != 0) enter_kernel(wait_for, child);
  enter_kernel(exit_process, 0);
}
