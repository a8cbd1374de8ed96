// Where decoding can start in a queue, and what time it is there.
//
// Nothing is stored. PSBs are frequent and their times ascend, so a search reads a few pages of the
// file, however long the queue is.
#pragma once

#include "recording/queues.hpp"

namespace iptng::recording {

struct Psb {
  uint64_t offset = 0;  // In the queue.
  uint64_t tsc = 0;     // 0 if its header has none.
};

class PsbIndex {
 public:
  PsbIndex(const Queues& queues, const Queue& queue) : queues_(queues), queue_(queue) {}

  // The first at or after `offset`.
  [[nodiscard]] std::optional<Psb> from(uint64_t offset) const;

  // The last that starts below `offset`.
  [[nodiscard]] std::optional<Psb> before(uint64_t offset) const;

  // An offset at or after `start` that divides the PSBs earlier than `tsc` from the rest. The time
  // is logarithmic in its distance from `start`. A PSB without a time counts as earlier only if
  // `unknown_is_earlier`.
  [[nodiscard]] uint64_t reach(uint64_t tsc, uint64_t start, bool unknown_is_earlier) const;

 private:
  [[nodiscard]] uint64_t time_at(uint64_t offset) const;

  const Queues& queues_;
  const Queue& queue_;
};

}  // namespace iptng::recording
