// What is mapped where, in one process or in the kernel.
#pragma once

#include <iptng/perf-data.h>

#include <map>

namespace iptng::perf {

using Mapping = iptng_perf_mapping;

inline constexpr uint64_t kernel_start = uint64_t{1} << 63;

class Mappings {
 public:
  // `total` counts the mappings of all that share it, to hold them under max_mappings.
  explicit Mappings(uint64_t& total) : total_(total) {}
  Mappings(const Mappings& other);
  Mappings& operator=(const Mappings&) = delete;
  ~Mappings() { total_ -= by_end_.size(); }

  // By their ends, in ascending order.
  [[nodiscard]] const auto& all() const { return by_end_; }
  [[nodiscard]] const Mapping* find(uint64_t address) const;

  // Whether `newer` would put something else in the place of code from a file.
  [[nodiscard]] bool is_displaced_by(const Mapping& newer) const;

  // What it overlaps survives on either side. Without a binary, it leaves a hole.
  void place(const Mapping& newer);

 private:
  std::map<uint64_t, Mapping> by_end_;
  uint64_t& total_;
};

}  // namespace iptng::perf
