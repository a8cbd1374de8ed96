// Optimised code for the tests of symbols, which know its line numbers. It is compiled twice into
// one library, with two names for ENTRY.
void report(int value);
__attribute__((cold, noreturn)) void give_up(int value);
void ENTRY(int count);  // NOLINT(misc-use-internal-linkage): the library exports it.

__attribute__((always_inline)) static inline void inner(int value) {
  report(value);
  report(-value);
}

__attribute__((always_inline)) static inline void middle(int count) {
  for (int value = 0; value < count; ++value) inner(value);
}

// Clang makes no cold parts unless it has a profile, so this one is written out.
__asm__(
    ".text\n"
    ".type twin, @function\n"
    "twin: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; js twin.cold; pop %rbx; ret\n"
    ".cfi_endproc; .size twin, . - twin\n"
    ".section .text.unlikely, \"ax\"\n"
    ".type twin.cold, @function\n"
    "twin.cold: .cfi_startproc; .cfi_def_cfa_offset 16; nop; ud2\n"
    ".cfi_endproc; .size twin.cold, . - twin.cold\n"
    ".text");

void ENTRY(int count) {
  if (count < 0) give_up(count);
  middle(count);
  report(0);
}
