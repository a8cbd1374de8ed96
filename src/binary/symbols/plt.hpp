// Names for the stubs through which a binary calls other libraries, such as "puts@plt".
#pragma once

#include <functional>

#include "symbols/elf_reader.hpp"
#include "symbols/names.hpp"
#include "symbols/symbol_table.hpp"

namespace iptng::symbols {

// Gives the function that starts at an offset, or null.
using FunctionAt = std::function<const Symbol*(uint64_t)>;

// Covers every PLT section. A stub is named after the slot that it jumps through, and the code for
// lazy binding after its section. `function_at` names the slots that the binary fills in itself.
std::vector<Symbol> read_stubs(const ElfFile& binary, const FunctionAt& function_at, Names& names);

}  // namespace iptng::symbols
