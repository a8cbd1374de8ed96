// What it takes to find a recording's code in an ELF file. Code is read by file offset, so that is
// little. elf_file.hpp has the reader itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace iptng::elf {

struct Segment {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
};

struct ElfFacts {
  enum class Abi { none, x64, ia32, x32 };

  Abi abi = Abi::none;   // None if it is no ELF file.
  std::string build_id;  // In hex, and cut to the length that a recording can hold.
  uint64_t file_size = 0;
  uint64_t inode = 0;
  int64_t modified = 0;        // In seconds.
  bool has_symbols = false;    // A full table of them.
  uint32_t linux_version = 0;  // Of a vDSO: 0x060c05 is 6.12.5.
  std::vector<Segment> segments;
  uint64_t text_offset = 0;  // Only of an object file, such as a kernel module.
};

// Nothing unless `path` is a regular file that can be read.
std::optional<ElfFacts> examine_file(const std::string& path);

// The address of a symbol in an ELF file, or in a copy of /proc/kallsyms.
std::optional<uint64_t> find_elf_symbol(const std::string& path, std::string_view name);
std::optional<uint64_t> find_listed_symbol(const std::string& path, std::string_view name);

}  // namespace iptng::elf
