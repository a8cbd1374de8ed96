/* Signals that arrive in system calls, and so always at the same places. */
#include <signal.h>

static volatile sig_atomic_t taken;

static void take(int number) {
  ++taken;
  if (number == SIGUSR1) raise(SIGUSR2);
}

int main(void) {
  signal(SIGUSR1, take);
  signal(SIGUSR2, take);
  for (int i = 0; i < 3; ++i) raise(SIGUSR1);
  return taken == 6 ? 0 : 1;
}
