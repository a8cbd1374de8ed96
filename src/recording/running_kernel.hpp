// The kernel of the machine that we run on, which may be the one that was traced.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "elf/elf.hpp"

namespace iptng::recording {

// Whatever cannot be read is empty.
class RunningKernel {
 public:
  // `root` has its /proc and /sys.
  explicit RunningKernel(std::string root) : root_(std::move(root)) {}

  [[nodiscard]] std::string build_id() const;  // In hex.
  [[nodiscard]] std::string release() const;
  [[nodiscard]] std::string kallsyms() const { return root_ + "/proc/kallsyms"; }

  // `name` is that of its file, or its own in brackets.
  [[nodiscard]] bool has_module_at(std::string_view name, uint64_t address) const;

  // An ELF file like /proc/kcore, with only these addresses. That one is far too large to map.
  [[nodiscard]] std::vector<uint8_t> copy_memory(std::span<const elf::Segment> ranges) const;

 private:
  std::string root_;
};

}  // namespace iptng::recording
