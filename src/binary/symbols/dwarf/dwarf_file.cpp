#include "symbols/dwarf/dwarf_file.hpp"

#include <elfutils/libdwelf.h>

#include "perf/features.hpp"

namespace iptng::symbols {
namespace {

// "str" for ".debug_str", ".zdebug_str" and ".debug_str.dwo". Empty for a section of another kind.
std::string_view short_name(const ElfFile::Section& section) {
  constexpr std::string_view mark = "debug_";
  const size_t at = section.name.find(mark);
  if (at == std::string_view::npos) return {};
  const std::string_view name = section.name.substr(at + mark.size());
  return name.substr(0, name.find('.'));
}

// libdw before 0.191 refuses a package for its index, and later ones would apply it to parts that
// we have already chosen. So those sections are read, and then lose their names.
Dwarf* open_without_index(const ElfFile& file) {
  for (const ElfFile::Section& section : file.sections()) {
    if (short_name(section) != "cu_index" && short_name(section) != "tu_index") continue;
    elf_compress(section.handle, 0, 0);
    elf_getdata(section.handle, nullptr);
    GElf_Shdr header;
    if (gelf_getshdr(section.handle, &header) == nullptr) continue;
    header.sh_name = 0;
    gelf_update_shdr(section.handle, &header);
  }
  return dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
}

}  // namespace

// libdw has decompressed the sections, and reads them through the same Elf_Data that we get.
DwarfFile::DwarfFile(const std::string& path)
    : elf_(path), dwarf_(open_without_index(elf_), dwarf_end) {
  elf_.stop_reading();
  if (dwarf_ == nullptr) return;

  const char* link = nullptr;
  const void* id = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(handle(), &link, &id);
  if (id_size > 0) {
    supplement_ = {link,
                   perf::hex_of({static_cast<const uint8_t*>(id), static_cast<size_t>(id_size)})};
  }

  for (const ElfFile::Section& section : elf_.sections()) {
    Elf_Data* const data = elf_getdata(section.handle, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    // libdw does not check that a string ends, and may start a string or a number just behind a
    // section.
    if (const std::string_view name = short_name(section); !name.empty()) {
      Section copy{{static_cast<char*>(data->d_buf), data->d_size}, data};
      data->d_buf = sections_.emplace(name, std::move(copy))->second.bytes.data();
      size_ += data->d_size;
    }
    // libdw would follow the link anywhere, even to a pipe, and would map what it finds.
    if (section.name.find("gnu_debugaltlink") != std::string_view::npos) data->d_size = 0;
  }
}

std::span<const uint8_t> DwarfFile::section(std::string_view name) const {
  const auto [first, beyond] = sections_.equal_range(name);
  if (first == beyond) return {};
  const std::string& bytes = first->second.bytes;
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

void DwarfFile::narrow(const std::map<std::string_view, std::span<const uint8_t>>& parts) {
  dwarf_.reset();
  for (const auto& [name, part] : parts) {
    const auto [first, beyond] = sections_.equal_range(name);
    if (first == beyond) continue;
    Section& whole = first->second;
    whole.data->d_buf = whole.bytes.data() + (part.data() - section(name).data());
    whole.data->d_size = part.size();
  }
  dwarf_.reset(dwarf_begin_elf(elf_.handle(), DWARF_C_READ, nullptr));
}

}  // namespace iptng::symbols
