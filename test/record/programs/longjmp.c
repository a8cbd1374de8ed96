/* Calls that never return. */
#include <setjmp.h>

static jmp_buf start;

static void dive(int levels) {
  if (levels == 0) longjmp(start, 1);
  if (levels > 0) dive(levels - 1);
}

static int attempt(int levels) {
  if (setjmp(start) != 0) return 1;
  dive(levels);
  return 0;
}

int main(void) { return attempt(3) + attempt(100) + attempt(-1) == 2 ? 0 : 1; }
