/* Indirect calls, also from a library, and a string instruction that repeats. */
#include <stdlib.h>

static int up(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }
static int down(const void* a, const void* b) { return up(b, a); }

int main(void) {
  int (*const orders[])(const void*, const void*) = {up, down};
  int numbers[64];
  void* at = numbers;
  size_t count = sizeof numbers;
  __asm__ volatile("rep stosb" : "+D"(at), "+c"(count) : "a"(0) : "memory");
  for (int i = 0; i < 64; ++i) numbers[i] = i * 37 % 64;
  for (int i = 0; i < 4; ++i) qsort(numbers, 64, sizeof *numbers, orders[i % 2]);
  return numbers[0] == 63 ? 0 : 1;
}
