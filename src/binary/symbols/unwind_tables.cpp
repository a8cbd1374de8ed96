// .eh_frame has a description for each function, and for each cold part of one. They are in the
// order in which the compiler wrote them, so that of a cold part follows that of its function.
// Of the possible encodings, compilers and linkers for x86 use only one: 32 bits, relative.
#include "symbols/unwind_tables.hpp"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "symbols/dwarf/byte_reader.hpp"

namespace iptng::symbols {
namespace {

constexpr size_t start_in_description = 8;
constexpr size_t size_in_description = 12;
constexpr size_t rest_of_description = 16;

// A function starts with nothing on its stack but the return address. A cold part starts with the
// frame of its function, and so its first rule changes the frame before any code has run.
bool starts_inside_frame(std::span<const uint8_t> description) {
  ByteReader rules(description, rest_of_description);
  rules.skip(rules.unsigned_leb());  // Its exception table.
  const uint8_t first = rules.byte();
  return first == DW_CFA_def_cfa || first == DW_CFA_def_cfa_offset;
}

// Calls `visit` with the address of a function's code and the bytes of its description.
template <class Visit>
void for_each_description(const ElfFile::Section& section, Visit visit) {
  const auto bytes = section.bytes();
  for (uint64_t at = 0; at + rest_of_description <= bytes.size();) {
    const uint64_t size = 4 + uint64_t{static_cast<uint32_t>(signed_word(bytes, at))};
    const bool is_common = size < rest_of_description || signed_word(bytes, at + 4) == 0;
    if (!is_common) {
      const uint64_t field = at + start_in_description;
      visit(section.header.sh_addr + field + signed_word(bytes, field),
            ByteReader(bytes, at).bytes(size));
    }
    at += size;
  }
}

// The unwinder's index has two numbers for each function, in order of address: where it starts and
// where its description is, both relative to the index.
std::vector<Extent> read_index(const ElfFile::Section& index, const ElfFile::Section& descriptions,
                               const Layout& layout) {
  constexpr std::array<uint8_t, 4> usual_encoding = {1, 0x1b, 0x03, 0x3b};
  constexpr size_t header_size = 12;
  const auto pairs = index.bytes();
  if (pairs.size() < header_size || !std::ranges::equal(pairs.first(4), usual_encoding)) return {};

  const auto bytes = descriptions.bytes();
  const uint64_t base = index.header.sh_addr;
  std::vector<Extent> extents;
  extents.reserve(pairs.size() / 8);
  for (size_t at = header_size; at + 8 <= pairs.size(); at += 8) {
    const auto start = layout.offset_of_code(base + signed_word(pairs, at));
    const uint64_t description = base + signed_word(pairs, at + 4) - descriptions.header.sh_addr;
    const auto size = static_cast<uint32_t>(signed_word(bytes, description + size_in_description));
    if (start) extents.push_back({*start, size, *start});
  }
  return extents;
}

// For a static program, which may have no index.
std::vector<Extent> read_descriptions(const ElfFile::Section& descriptions, const Layout& layout) {
  std::vector<Extent> extents;
  for_each_description(descriptions, [&](uint64_t address, std::span<const uint8_t> bytes) {
    const auto size = static_cast<uint32_t>(signed_word(bytes, size_in_description));
    if (const auto start = layout.offset_of_code(address))
      extents.push_back({*start, size, *start});
  });
  return extents;
}

// Linkers put cold code before the rest. That tells it from assembly that starts with an unusual
// frame, such as the dynamic linker's entry from the PLT, but not from the PLT itself.
void join_cold_parts(const ElfFile& binary, const ElfFile::Section& descriptions,
                     const Layout& layout, std::vector<Extent>& extents) {
  const ElfFile::Section* const plt = binary.section(".plt");
  uint64_t function = 0;  // The address of the one before, if it could have a cold part.
  for_each_description(descriptions, [&](uint64_t address, std::span<const uint8_t> bytes) {
    const bool is_inside = starts_inside_frame(bytes);
    if (is_inside && address < function && (plt == nullptr || address != plt->header.sh_addr)) {
      const auto start = layout.offset_of_code(address);
      const auto part = std::ranges::lower_bound(extents, start.value_or(0), {}, &Extent::start);
      if (part != extents.end() && part->start == start) {
        part->entry = layout.offset_of_code(function).value_or(part->start);
      }
    }
    function = is_inside ? 0 : address;
  });
}

}  // namespace

std::vector<Extent> read_function_extents(const ElfFile& binary) {
  const ElfFile::Section* const index = binary.section(".eh_frame_hdr");
  const ElfFile::Section* const descriptions = binary.section(".eh_frame");
  if (descriptions == nullptr || binary.header().e_type == ET_REL) return {};

  const Layout layout = binary.layout();
  std::vector<Extent> extents = index != nullptr ? read_index(*index, *descriptions, layout)
                                                 : read_descriptions(*descriptions, layout);
  if (!std::ranges::is_sorted(extents, {}, &Extent::start)) {
    std::ranges::sort(extents, {}, &Extent::start);
  }
  // Each of these is one function, which has no description.
  for (const char* const name : {".init", ".fini"}) {
    const ElfFile::Section* const section = binary.section(name);
    if (section == nullptr) continue;
    const uint64_t start = section->header.sh_offset;
    extents.insert(std::ranges::lower_bound(extents, start, {}, &Extent::start),
                   {start, static_cast<uint32_t>(section->header.sh_size), start});
  }
  join_cold_parts(binary, *descriptions, layout, extents);
  return extents;
}

}  // namespace iptng::symbols
