// The DWARF of one file, opened for libdw, which trusts a file more than we can.
#pragma once

#include <elfutils/libdw.h>

#include <forward_list>
#include <memory>

#include "symbols/elf_file.hpp"

namespace iptng::symbols {

// It keeps no descriptor open, and libdw opens no other file through it.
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
  [[nodiscard]] uint64_t size() const { return elf_.size(); }
  [[nodiscard]] const GElf_Ehdr& header() const { return elf_.header(); }
  [[nodiscard]] const std::optional<Link>& supplement() const { return supplement_; }

 private:
  ElfFile elf_;
  std::forward_list<std::string> terminated_;  // Copies of sections, each followed by a NUL.
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  std::optional<Link> supplement_;
};

}  // namespace iptng::symbols
