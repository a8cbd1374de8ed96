// Names for the stubs through which a binary calls other libraries, such as "puts@plt".
#pragma once

#include "symbols/elf_file.hpp"
#include "symbols/names.hpp"
#include "symbols/symbol_table.hpp"

namespace iptng::symbols {

// Covers every PLT section. A stub is named after the slot that it jumps through, and the code for
// lazy binding after its section. `functions` names the slots that the binary fills in itself.
std::vector<Symbol> read_stubs(const ElfFile& binary, const SymbolTable& functions, Names& names);

// perf knows only .plt, and takes its entries to be in the order of their relocations.
std::vector<Symbol> read_stubs_as_perf(const ElfFile& binary, Names& names);

}  // namespace iptng::symbols
