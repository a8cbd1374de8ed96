/* Code that is made, changed and changed back at run time. With an argument, it is also named. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef int Function(void);
enum { window = 64 << 10 };

static FILE* perf_map;

static int run(unsigned char* code) {
  Function* function;
  memcpy((void*)&function, (const void*)&code, sizeof code);
  return function();
}

static void put(unsigned char* place, const char* code, size_t size, const char* name) {
  memcpy(place, code, size);
  if (perf_map == NULL) return;
  fprintf(perf_map, "%lx %zx %s\n", (unsigned long)place, size, name);
  fflush(perf_map);
}

/* mov $1, %eax; ret */
extern unsigned char patched[];
__asm__(".text\n.balign 16\npatched: .byte 0xb8, 1, 0, 0, 0, 0xc3");

/* NOLINTBEGIN(clang-analyzer-security.MmapWriteExec): compilers map their code so. */
int main(int argc, char** argv) {
  (void)argv;
  char path[32];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", argc > 1 ? getpid() : 0);
  if (argc > 1) perf_map = fopen(path, "w");
  if (argc > 1) puts(path);

  const int all = PROT_READ | PROT_WRITE | PROT_EXEC;
  unsigned char* const area =
      mmap(NULL, (size_t)4 * window, all, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned char* const seam = area + (size_t)2 * window - (unsigned long)area % window;
  int sum = 0;

  /* Two functions take turns at one address. The second is entered further on, so Valgrind keeps
   * its translation of the first, and uses that again. */
  for (int turn = 0; turn < 3; ++turn) {
    put(area, "\x90\x90\xb8\x01\0\0\0\xc3", 8, "the first"); /* nop; nop; mov $1, %eax; ret */
    sum += run(area);
    put(area + 2, "\x31\xc0\xff\xc0\x90\xc3", 6, "the second"); /* xor; inc %eax; nop; ret */
    sum += run(area + 2);
  }

  /* An instruction lies across the seam between two windows. */
  put(seam - 2, "\xb8\x01\0\0\0\xeb\x00\xc3", 8, "across"); /* mov $1, %eax; jmp .+2; ret */
  sum += run(seam - 2);

  /* The program patches its own text. */
  mprotect(patched - (unsigned long)patched % 4096, 4096, all);
  put(patched, "\x31\xc0\xff\xc0\x90", 5, "patch");
  sum += run(patched);
  return sum == 8 ? 0 : 1;
}
/* NOLINTEND(clang-analyzer-security.MmapWriteExec) */
