/* Two tasks on stacks of their own, which return to where no call came from. */
#include <ucontext.h>

static ucontext_t scheduler, tasks[2];
static char stacks[2][1 << 16];
static int current, steps;

static void task(void) {
  for (;; ++steps) swapcontext(&tasks[current], &scheduler);
}

int main(void) {
  for (int i = 0; i < 2; ++i) {
    getcontext(&tasks[i]);
    tasks[i].uc_stack.ss_sp = stacks[i];
    tasks[i].uc_stack.ss_size = sizeof stacks[i];
    makecontext(&tasks[i], task, 0);
  }
  for (int turn = 0; turn < 20; ++turn) {
    current = turn % 2;
    swapcontext(&scheduler, &tasks[current]);
  }
  return steps == 18 ? 0 : 1;
}
