/* For profiles: a small interpreter, with a table of handlers, a switch and inlined helpers. */
#include <stdio.h>

static unsigned registers[8] = {1, 2, 3, 4, 5, 6, 7, 8};

static inline unsigned mix(unsigned value) { return value & 1 ? 3 * value + 1 : value / 2; }
static inline unsigned mix_twice(unsigned value) { return mix(mix(value)); }

__attribute__((noinline)) static void hot_handler(unsigned at) { registers[at % 8] += mix(at); }
__attribute__((noinline)) static void cold_handler(unsigned at) { registers[at % 8] ^= at; }
static void (*volatile handlers[])(unsigned) = {hot_handler, cold_handler};

__attribute__((noinline)) static void step(unsigned at) {
  switch (at % 7) {
    case 0: registers[0] += mix_twice(at); break;
    case 1: registers[1] ^= registers[2]; break;
    case 2: registers[2] *= 3; break;
    case 3: registers[3] -= at; break;
    case 5: cold_handler(at); break;
    default: break;
  }
}

int main(void) {
  unsigned sum = 0;
  for (unsigned at = 0; at < 2000; ++at) {
    handlers[at % 20 == 0](at);
    step(at);
#pragma GCC unroll 4
    for (unsigned index = 0; index < at % 9; ++index) sum += registers[index] ^ sum >> 1;
  }
  printf("%u\n", sum);
  return 0;
}
