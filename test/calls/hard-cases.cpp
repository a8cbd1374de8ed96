// Optimised code that breaks the pairing of calls and returns in every common way. All that the
// tests look at is named t_*.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>

// NOLINTBEGIN(misc-no-recursion, modernize-avoid-setjmp-longjmp, misc-use-internal-linkage)
#define TRACED extern "C" __attribute__((noinline))

static volatile int work;
static std::jmp_buf start;

TRACED void t_leaf() { work = 1; }
TRACED void t_after() { work = 2; }
TRACED void odd_name() { work = 0; }  // The test renames it.

TRACED void t_tail_call() {
  work = 3;
  t_leaf();
}

TRACED void t_library() { work = getppid() + getppid(); }

TRACED void t_dive(int levels) {
  if (levels == 0) std::longjmp(start, 1);
  if (levels > 0) t_dive(levels - work);
  work = 4;
}

TRACED void t_longjmp() {
  work = 1;
  if (setjmp(start) == 0) t_dive(2);
  t_after();
}

struct Guard {
  ~Guard() { t_leaf(); }
};

TRACED void t_throw(int levels) {
  const Guard guard;
  if (levels == 0) throw 1;
  if (levels > 0) t_throw(levels - work);
}

TRACED void t_exception() {
  work = 1;
  try {
    t_throw(2);
  } catch (int) {
    t_after();
  }
}

TRACED void t_handler(int /*number*/) { t_leaf(); }

TRACED void t_signal() {
  std::signal(SIGUSR1, t_handler);
  std::raise(SIGUSR1);
  t_after();
}

TRACED void* t_thread(void* result) {
  t_leaf();
  return result;
}

TRACED void t_exec(const char* program) {
  if (fork() == 0) execl(program, program, "again", nullptr);
  wait(nullptr);
}
// NOLINTEND(misc-no-recursion, modernize-avoid-setjmp-longjmp, misc-use-internal-linkage)

int main(int argc, char** argv) {
  if (argc > 1) {
    t_after();
    return 0;
  }
  odd_name();
  t_tail_call();
  t_library();
  t_longjmp();
  t_exception();
  t_signal();
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, t_thread, nullptr) == 0) pthread_join(thread, nullptr);
  t_exec(argv[0]);
  return 0;
}
