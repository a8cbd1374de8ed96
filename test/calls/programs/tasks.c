// Tasks that run on stacks of their own, in each common way. The argument says which.
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { tasks = 3, turns = 4, stack_size = 1 << 16 };

static volatile int count;
static int current;
static char stacks[tasks][stack_size];
static ucontext_t home, contexts[tasks];
static jmp_buf home_point, points[tasks];
static void *home_stack, *task_stacks[tasks];
static void (*yield)(void);

void t_read(void) { ++count; }
void t_write(void) { ++count; }

// All three tasks wait in the same call, and only its return tells two of them from the third.
void t_yield(void) { yield(); }
void t_reader(void) {
  for (;;) t_read(), t_yield();
}
void t_writer(void) {
  for (;;) t_write(), t_yield();
}

static void (*body_of(int task))(void) { return task == 1 ? t_writer : t_reader; }

static void make_contexts(void) {
  for (int task = 0; task < tasks; ++task) {
    getcontext(&contexts[task]);
    contexts[task].uc_stack = (stack_t){.ss_sp = stacks[task], .ss_size = stack_size};
    makecontext(&contexts[task], body_of(task), 0);
  }
}

static void swap_home(void) { swapcontext(&contexts[current], &home); }
static void swap_to(int is_first) {
  (void)is_first;
  swapcontext(&home, &contexts[current]);
}

static void jump_home(void) {
  if (_setjmp(points[current]) == 0) _longjmp(home_point, 1);
}
static void jump_to(int is_first) {
  if (_setjmp(home_point) != 0) return;
  if (is_first) setcontext(&contexts[current]);
  _longjmp(points[current], 1);
}

// No library has this one, so its name means nothing to iptng.
void change_stack(void** from, void* to);
__asm__(
    ".text; .type change_stack, @function\n"
    "change_stack: push %rbp; push %rbx; mov %rsp, (%rdi); mov %rsi, %rsp; pop %rbx; pop %rbp; "
    "ret\n"
    ".size change_stack, . - change_stack");
static void change_home(void) { change_stack(&task_stacks[current], home_stack); }
static void change_to(int is_first) {
  if (is_first) {
    uintptr_t* const top = (uintptr_t*)(stacks[current] + stack_size) - 4;
    top[2] = (uintptr_t)body_of(current);
    task_stacks[current] = top;
  }
  change_stack(&home_stack, task_stacks[current]);
}

void t_schedule(void (*resume)(int)) {
  // The order changes, so that taking the tasks in turn would go wrong.
  for (int turn = 0; turn < turns; ++turn) {
    for (int place = 0; place < tasks; ++place) {
      current = (place + turn) % tasks;
      resume(turn == 0);
    }
  }
}

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  make_contexts();
  if (strcmp(argv[1], "swapcontext") == 0) yield = swap_home, t_schedule(swap_to);
  if (strcmp(argv[1], "longjmp") == 0) yield = jump_home, t_schedule(jump_to);
  if (strcmp(argv[1], "assembly") == 0) yield = change_home, t_schedule(change_to);
  if (strcmp(argv[1], "null") == 0) t_yield();
  if (strcmp(argv[1], "wild") == 0) yield = (void (*)(void))0x123456789000, t_yield();  // NOLINT
  if (strcmp(argv[1], "abort") == 0) abort();
  return 0;
}
