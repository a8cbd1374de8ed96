// Where functions are by .eh_frame, which a stripped file still has.
#pragma once

#include "symbols/binary.hpp"
#include "symbols/elf_reader.hpp"

namespace iptng::symbols {

// In order of offset.
std::vector<Extent> read_function_extents(const ElfFile& binary);

}  // namespace iptng::symbols
