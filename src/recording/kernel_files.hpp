// Where the traced kernel's memory and the list of its symbols are.
#pragma once

#include <optional>

#include "perf/features.hpp"
#include "recording/code_folders.hpp"
#include "recording/copies.hpp"
#include "recording/running_kernel.hpp"

namespace iptng::recording {

// What a recording says of its kernel.
struct TracedKernel {
  struct Part {
    std::string_view module;  // Empty for the kernel itself.
    elf::Segment range;
  };

  // What must be added to the addresses in a file of its symbols. Nothing if that has no anchor.
  [[nodiscard]] std::optional<uint64_t> shift_of(const std::string& path,
                                                 decltype(elf::find_elf_symbol) find) const;

  std::string build_id;
  std::string anchor;  // A symbol, and where it was at run time. That is 0 if it is not known.
  uint64_t anchor_address = 0;
  std::vector<Part> parts;  // Those whose code is needed.
};

// Each path is empty if there is no such file.
struct KernelFiles {
  // `recording` is its directory, if it is one.
  static KernelFiles find(const TracedKernel& kernel, const CodeFolders& folders,
                          const std::string& recording, Copies& copies);

  std::string kcore{};
  const char* origin = "";  // Of that.
  std::string kallsyms{};

  // A list of another boot has the kernel elsewhere, and says nothing about the modules.
  uint64_t shift = 0;
};

// The place of a build id in the cache, or nothing.
std::string cache_entry(const CodeFolders& folders, std::string_view build_id);

// Old recorders fill short ids up with zeros.
bool is_same_build(std::string_view recorded, std::string_view found);

}  // namespace iptng::recording
