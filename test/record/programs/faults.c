/* Signals that arrive in user code: a timer, a fault that is survived, and one that is not. */
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static sigjmp_buf recovery;
static volatile sig_atomic_t rung;
static volatile int* volatile nowhere;

static void ring(int number) { rung = number; }
static void recover(int number) { siglongjmp(recovery, number); }

int main(void) {
  signal(SIGALRM, ring);
  ualarm(1000, 0);
  while (!rung) {
  }
  signal(SIGSEGV, recover);
  if (sigsetjmp(recovery, 1) == 0) *nowhere = 1;
  signal(SIGSEGV, SIG_DFL);
  *nowhere = 2;
  return 0;
}
