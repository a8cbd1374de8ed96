/* Loops, a switch and an uncalled function, for comparison with gcov. The tests compile it. */
/* clang-format off */
#include <stdlib.h>

static int unused(int value) {
  if (value > 3) return value - 1;
  return value;
}

static int classify(int value) {
  int kind = 0;
  switch (value % 7) {
    case 0:
      kind = 10;
      break;
    case 1:
    case 2:
      kind = 20;
      break;
    case 3:
      kind = 30;
      /* fall through */
    case 4:
      kind += 1;
      break;
    case 5:
      return -1;
    case 9:
      kind = unused(value);
      break;
    default:
      kind = 50;
  }
  return kind;
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static int
add(int first,
    int second)
{
  return first + second;
}

static void leave(int sum) {
  exit(sum == 0);
}

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 20;
  int (*const combine)(int, int) = add;
  int sum = 0;
  for (int i = 0; i < rounds; ++i) {
    const int kind = classify(i);
    if (kind < 0)
      continue;
    if (kind > 20 && i % 2 == 0)
      sum = combine(sum,
                    kind);
    else
      sum -= 1;
  }
  for (int i = 0; i < 5; ++i) for (int j = 0; j < i; ++j) sum += j;
  int left = 6;
  while (left > 0) {
    left -= 2;
  }
  do sum += ++left; while (left < 4);
  leave(sum + fibonacci(7));
  return 2;
}
