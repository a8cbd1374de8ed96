// Where the code of a DWARF entry is.
#pragma once

#include <vector>

#include "symbols/dwarf/byte_reader.hpp"
#include "symbols/dwarf/dwarf_file.hpp"

namespace iptng::symbols {

struct AddressRange {
  uint64_t start;
  uint64_t end;
};

// The value of an entry's own attribute. Empty, or null, if it has none of that kind.
std::optional<uint64_t> number_of(Dwarf_Die& entry, unsigned attribute);
const char* text_of(Dwarf_Die& entry, unsigned attribute);

// For the entries of one unit.
class CodeRanges {
 public:
  // Of a whole unit, for which libdw has the answers.
  CodeRanges() = default;

  // Of a split unit, whose addresses are in the binary that has its `skeleton`. libdw joins the two
  // only if it has opened the split file itself. `lists` is the unit's .debug_rnglists.dwo.
  CodeRanges(const DwarfFile& binary, Dwarf_Die& skeleton, std::span<const uint8_t> lists);

  // In the entry's own order. None if the linker has discarded the code.
  std::vector<AddressRange> of(Dwarf_Die& entry, StepBudget& budget) const;

  // The value of an attribute that is an address.
  std::optional<uint64_t> address(Dwarf_Die& entry, unsigned attribute) const;

 private:
  [[nodiscard]] uint64_t address_number(uint64_t index) const;
  std::vector<AddressRange> of_split(Dwarf_Die& entry, StepBudget& budget) const;
  std::vector<AddressRange> read_pairs(ByteReader list, StepBudget& budget) const;
  std::vector<AddressRange> read_list(ByteReader list, StepBudget& budget) const;

  bool is_split_ = false;
  Dwarf_Half version_ = 0;
  uint8_t address_size_ = 0;
  uint8_t offset_size_ = 0;
  uint64_t base_ = 0;
  std::span<const uint8_t> addresses_;
  std::span<const uint8_t> lists_;
};

}  // namespace iptng::symbols
