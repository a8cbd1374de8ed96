/* Ends in the way that its argument names. */
#include <string.h>
#include <unistd.h>

/* The division is 10 bytes into its block, and nothing before it touches memory. */
void divide(void);
__asm__(
    ".text; .type divide, @function\n"
    "divide: xor %ecx, %ecx; mov $1, %eax; xor %edx, %edx; nop; div %ecx; ret\n"
    ".size divide, . - divide");

int main(int argc, char** argv) {
  const char* const way = argv[argc - 1];
  if (strcmp(way, "division") == 0) divide();
  if (strcmp(way, "trap") == 0) __builtin_trap();
  if (strcmp(way, "avx-512") == 0) __asm__(".byte 0x62, 0xf1, 0x75, 0x48, 0xfe, 0xd0");
  if (strcmp(way, "system-call") == 0) syscall(9999);
  return 0;
}
