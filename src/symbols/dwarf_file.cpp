#include "symbols/dwarf_file.hpp"

#include <elfutils/libdwelf.h>

#include <algorithm>
#include <array>

namespace iptng::symbols {
namespace {

// A name may have more around it, as in ".zdebug_str" and ".debug_str.dwo".
bool is_named(const ElfFile::Section& section, std::string_view part) {
  return section.name.find(part) != std::string_view::npos;
}

bool holds_strings(const ElfFile::Section& section) {
  constexpr std::array names = {"debug_str", "debug_line_str", "debug_info", "debug_types"};
  return std::ranges::any_of(names, [&](const char* name) { return is_named(section, name); });
}

}  // namespace

// libdw has decompressed the sections, and reads them through the same Elf_Data that we get.
DwarfFile::DwarfFile(const std::string& path)
    : elf_(path), dwarf_(dwarf_begin_elf(elf_.handle(), DWARF_C_READ, nullptr), dwarf_end) {
  elf_.stop_reading();
  if (dwarf_ == nullptr) return;

  const char* name = nullptr;
  const void* id = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(handle(), &name, &id);
  if (id_size > 0) supplement_ = {name, build_id_text(id, id_size)};

  for (const ElfFile::Section& section : elf_.sections()) {
    Elf_Data* const data = elf_getdata(section.handle, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    if (holds_strings(section)) terminate(*data);
    // libdw would follow the link anywhere, even to a pipe, and would map what it finds.
    if (is_named(section, "gnu_debugaltlink")) data->d_size = 0;
  }
}

// libdw checks where a string starts, but not that it ends.
void DwarfFile::terminate(Elf_Data& section) {
  const std::string_view bytes(static_cast<const char*>(section.d_buf), section.d_size);
  if (!bytes.ends_with('\0')) section.d_buf = terminated_.emplace_front(bytes).data();
}

}  // namespace iptng::symbols
