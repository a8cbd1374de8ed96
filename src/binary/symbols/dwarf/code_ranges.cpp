#include "symbols/dwarf/code_ranges.hpp"

#include <dwarf.h>

namespace iptng::symbols {
namespace {

// libdw has checked that the value lies in its unit. It would refuse to give an offset into a
// section that the file lacks.
uint64_t raw_offset(const Dwarf_Attribute& attribute, uint8_t size) {
  return ByteReader({attribute.valp, size}).number(size);
}

bool is_address_index(unsigned form) {
  return form == DW_FORM_GNU_addr_index || form == DW_FORM_addrx ||
         (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

std::span<const uint8_t> from(std::span<const uint8_t> bytes, uint64_t offset) {
  return bytes.subspan(std::min<uint64_t>(offset, bytes.size()));
}

}  // namespace

std::optional<uint64_t> number_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&entry, attribute, &value), &number) != 0) return {};
  return number;
}

const char* text_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute value;
  return dwarf_formstring(dwarf_attr(&entry, attribute, &value));
}

CodeRanges::CodeRanges(const DwarfFile& binary, Dwarf_Die& skeleton, std::span<const uint8_t> lists)
    : is_split_(true), base_(CodeRanges().address(skeleton, DW_AT_low_pc).value_or(0)) {
  dwarf_cu_info(skeleton.cu, &version_, nullptr, nullptr, nullptr, nullptr, &address_size_,
                &offset_size_);
  const auto offset_in = [&](unsigned name) {
    Dwarf_Attribute value;
    const bool is_there =
        dwarf_attr(&skeleton, name, &value) != nullptr && value.form == DW_FORM_sec_offset;
    return is_there ? raw_offset(value, offset_size_) : 0;
  };
  const bool is_gnu = version_ < 5;  // The extension of DWARF 4 from which the standard grew.
  addresses_ =
      from(binary.section("addr"), offset_in(is_gnu ? DW_AT_GNU_addr_base : DW_AT_addr_base));
  lists_ = is_gnu ? from(binary.section("ranges"), offset_in(DW_AT_GNU_ranges_base)) : lists;
}

uint64_t CodeRanges::address_number(uint64_t index) const {
  return ByteReader(addresses_, index * address_size_).number(address_size_);
}

std::optional<uint64_t> CodeRanges::address(Dwarf_Die& entry, unsigned attribute) const {
  Dwarf_Attribute value;
  if (dwarf_attr(&entry, attribute, &value) == nullptr) return {};
  if (Dwarf_Word index = 0; is_split_ && is_address_index(value.form)) {
    if (dwarf_formudata(&value, &index) != 0) return {};
    return address_number(index);
  }
  Dwarf_Addr address = 0;
  if (dwarf_formaddr(&value, &address) != 0) return {};
  return address;
}

std::vector<AddressRange> CodeRanges::of(Dwarf_Die& entry, StepBudget& budget) const {
  std::vector<AddressRange> ranges;
  if (is_split_) {
    ranges = of_split(entry, budget);
  } else {
    Dwarf_Addr base = 0;
    AddressRange range{};
    for (ptrdiff_t at = 0;
         (at = dwarf_ranges(&entry, at, &base, &range.start, &range.end)) > 0 && budget.spend();) {
      ranges.push_back(range);
    }
  }
  // Linkers move discarded code to address 0, or to one so high that its end wraps around.
  std::erase_if(ranges, [](AddressRange each) { return each.start == 0 || each.start > each.end; });
  return ranges;
}

std::vector<AddressRange> CodeRanges::of_split(Dwarf_Die& entry, StepBudget& budget) const {
  Dwarf_Attribute value;
  if (dwarf_attr(&entry, DW_AT_ranges, &value) == nullptr) {
    const auto start = address(entry, DW_AT_low_pc);
    if (!start) return {};
    const auto end = address(entry, DW_AT_high_pc);
    return {{*start, end ? *end : *start + number_of(entry, DW_AT_high_pc).value_or(0)}};
  }
  if (value.form == DW_FORM_sec_offset) {
    const ByteReader list(lists_, raw_offset(value, offset_size_));
    return version_ < 5 ? read_pairs(list, budget) : read_list(list, budget);
  }
  // The number of a list, in a table of offsets that follows the section's header.
  const auto index = number_of(entry, DW_AT_ranges);
  if (!index) return {};
  const auto table = from(lists_, offset_size_ == 8 ? 20 : 12);
  const uint64_t offset = ByteReader(table, *index * offset_size_).number(offset_size_);
  return read_list(ByteReader(table, offset), budget);
}

// .debug_ranges
std::vector<AddressRange> CodeRanges::read_pairs(ByteReader list, StepBudget& budget) const {
  const uint64_t sets_base = address_size_ == 8 ? UINT64_MAX : UINT32_MAX;
  std::vector<AddressRange> ranges;
  for (uint64_t base = base_; budget.spend();) {
    const uint64_t start = list.number(address_size_);
    const uint64_t end = list.number(address_size_);
    if (start == 0 && end == 0) break;
    if (start == sets_base) {
      base = end;
    } else {
      ranges.push_back({base + start, base + end});
    }
  }
  return ranges;
}

// .debug_rnglists.dwo, which has no relocations, and so no addresses but by their number.
std::vector<AddressRange> CodeRanges::read_list(ByteReader list, StepBudget& budget) const {
  std::vector<AddressRange> ranges;
  for (uint64_t base = base_; budget.spend();) {
    const uint8_t kind = list.byte();
    const uint64_t first = list.unsigned_leb();
    switch (kind) {
      case DW_RLE_base_addressx: base = address_number(first); break;
      case DW_RLE_offset_pair: ranges.push_back({base + first, base + list.unsigned_leb()}); break;
      case DW_RLE_startx_endx:
        ranges.push_back({address_number(first), address_number(list.unsigned_leb())});
        break;
      case DW_RLE_startx_length:
        ranges.push_back({address_number(first), address_number(first) + list.unsigned_leb()});
        break;
      default: return ranges;
    }
  }
  return ranges;
}

}  // namespace iptng::symbols
