// A library for the tests of symbols. They know its line numbers.
#include <cstdio>
#include <cstdlib>

namespace shop {  // NOLINTBEGIN(misc-use-internal-linkage)
int price(int count) { return std::puts("price") * count; }

int unused(int count) {
  if (count < 0) std::abort();
  return count;
}
// NOLINTEND(misc-use-internal-linkage)
}  // namespace shop

// Each line is 16 bytes of code.
asm(R"(
  .macro function name, binding, size
    .\binding \name; .type \name, @function; .size \name, \size; \name:
  .endm
  .text
  function first, globl, 16;  function _IO_put, globl, 16; function put, weak, 16; .skip 16
  function take, local, 16;   function take_alias, local, 16;                      .skip 16
  function sizeless, globl, 0;                                                     .skip 16
  function outer, globl, 48;                                                       .skip 16
  label:                                                                           .skip 16
  function inner, local, 8;                                                        .skip 16
                                                                                   .skip 16
  function _Z4lastv.cold, local, 16;                                               .skip 16
  function calls_puts, globl, 16; call puts@PLT;                                   .skip 11
)");
