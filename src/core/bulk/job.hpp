// What the threads that count one trace have in common.
#pragma once

#include <iptng/bulk.h>

#include <algorithm>
#include <span>

#include "bulk/asid_history.hpp"
#include "image/image.hpp"

namespace iptng::bulk {

// A range of times in which no switch takes place.
struct TscRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;

  [[nodiscard]] bool contains(uint64_t tsc) const { return first <= tsc && tsc <= last; }
};

// Which address space runs when. If there are any, they replace what the trace says.
class Switches {
 public:
  struct Turn {
    Asid asid;
    TscRange period;
  };

  explicit Switches(std::span<const iptng_switch> sorted) : all_(sorted) {}

  [[nodiscard]] bool empty() const { return all_.empty(); }
  [[nodiscard]] bool need_time() const { return all_.size() > 1; }

  [[nodiscard]] Turn at(uint64_t tsc) const {
    const auto next = std::ranges::upper_bound(all_.subspan(1), tsc, {}, &iptng_switch::tsc);
    const auto current = next - 1;
    return {{.cr3 = current->cr3},
            {current == all_.begin() ? 0 : current->tsc,
             next == all_.end() ? UINT64_MAX : next->tsc - 1}};
  }

 private:
  std::span<const iptng_switch> all_;
};

struct Job {
  const pt_config& config;
  Switches switches;
  uint64_t number;  // Of the trace, since the counter's last reset.
  AsidHistory asid_history{config};

  [[nodiscard]] uint64_t size() const { return offset_of(config.end); }
  [[nodiscard]] uint64_t offset_of(Position position) const {
    return static_cast<uint64_t>(position - config.begin);
  }
};

}  // namespace iptng::bulk
