#include "symbols/dwarf_file.hpp"

#include <elfutils/libdwelf.h>

namespace iptng::symbols {
namespace {

// A name may have more around it, as in ".zdebug_str" and ".debug_str.dwo".
bool is_named(const ElfFile::Section& section, std::string_view part) {
  return section.name.find(part) != std::string_view::npos;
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
    // libdw does not check that a string ends, and may start a string or a number just behind a
    // section.
    if (is_named(section, "debug_")) {
      data->d_buf = terminated_.emplace_front(static_cast<char*>(data->d_buf), data->d_size).data();
    }
    // libdw would follow the link anywhere, even to a pipe, and would map what it finds.
    if (is_named(section, "gnu_debugaltlink")) data->d_size = 0;
  }
}

}  // namespace iptng::symbols
