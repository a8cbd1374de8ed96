// The DWARF of one file, opened for libdw, which trusts a file more than we can.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>

#include "symbols/elf_reader.hpp"

namespace iptng::symbols {

// It keeps no descriptor open. libdw opens no other file through it, as long as nobody asks libdw
// for a split unit or calls dwarf_attr_integrate.
class DwarfFile {
 public:
  // The file into which dwz has moved what several files share.
  struct Link {
    std::string name;
    std::string build_id;
  };

  explicit DwarfFile(const std::string& path);

  // Null if there is no DWARF.
  [[nodiscard]] Dwarf* handle() const { return dwarf_.get(); }
  [[nodiscard]] const GElf_Ehdr& header() const { return elf_.header(); }
  [[nodiscard]] const std::optional<Link>& supplement() const { return supplement_; }

  // Of all its DWARF, unpacked.
  [[nodiscard]] uint64_t size() const { return size_; }

  // "line" gives .debug_line, or .debug_line.dwo, unpacked. A NUL follows the bytes.
  [[nodiscard]] std::span<const uint8_t> section(std::string_view name) const;

  // From now on libdw sees only these parts of their sections, through a new handle. Each must lie
  // within what section() gives.
  void narrow(const std::map<std::string_view, std::span<const uint8_t>>& parts);

 private:
  struct Section {
    std::string bytes;
    Elf_Data* data = nullptr;  // What libdw sees of them.
  };

  ElfFile elf_;
  std::multimap<std::string_view, Section> sections_;
  uint64_t size_ = 0;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  std::optional<Link> supplement_;
};

}  // namespace iptng::symbols
