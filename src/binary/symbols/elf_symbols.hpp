// What an ELF file says about its functions, without debug information.
#pragma once

#include "symbols/elf_reader.hpp"
#include "symbols/symbol_table.hpp"

namespace iptng::symbols {

// See Binary for these. `debug_file` has the symbol table, and may be the binary itself.
SymbolTable read_symbols(const ElfFile& binary, const ElfFile& debug_file);
SymbolTable read_symbols_as_perf(const ElfFile& binary, const ElfFile& debug_file);
SymbolTable read_source_files(const ElfFile& binary, const ElfFile& debug_file);

}  // namespace iptng::symbols
