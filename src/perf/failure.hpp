// Damage to a recording, and the limits on what a recording may ask for.
#pragma once

#include <intel-pt.h>

#include <new>
#include <string>
#include <vector>

#include "platform/failure.hpp"

namespace iptng::perf {

// Ends the reading of one part of the input. What came before it stays usable.
struct Damaged : Failure {
  using Failure::Failure;
};

// Passes on a status of libipt, unless memory ran out.
inline int or_throw(int status) {
  if (status == -pte_nomem) throw std::bad_alloc();
  return status;
}

struct Limit {
  uint64_t most;
  const char* what;

  void check(uint64_t count) const {
    if (count <= most) return;
    throw Damaged("more than the limit of " + std::to_string(most) + " " + what);
  }
};

inline constexpr Limit max_events{4096, "events"};
inline constexpr Limit max_event_ids{1 << 20, "event ids"};
inline constexpr Limit max_feature_size{32 << 20, "bytes in a part of the header"};
inline constexpr Limit max_filters{64, "address filters"};
inline constexpr Limit max_queues{1 << 16, "queues"};
inline constexpr Limit max_losses{1 << 20, "losses of trace"};
inline constexpr Limit max_cpus{1 << 16, "cpus"};
inline constexpr Limit max_threads{1 << 18, "threads at a time"};
inline constexpr Limit max_changes{1 << 24, "changes to threads and processes"};
inline constexpr Limit max_mappings{1 << 24, "mappings"};
inline constexpr Limit max_mapping_nodes{1 << 27, "nodes in the history of mappings"};
inline constexpr Limit max_binaries{1 << 18, "binaries"};
inline constexpr Limit max_name_bytes{32 << 20, "bytes in names of binaries"};
inline constexpr Limit max_poked_bytes{1 << 26, "bytes of patched kernel code"};
inline constexpr Limit max_spaces{1 << 22, "address spaces"};
inline constexpr Limit max_space_mappings{1 << 24, "mappings in all address spaces"};

// What is wrong with a recording that can still be decoded.
class Damage {
 public:
  void note(std::string text) {
    if (notes_.size() < max_notes) {
      notes_.push_back(std::move(text));
    } else if (notes_.size() == max_notes) {
      notes_.emplace_back("there is more damage, which is not listed");
    }
  }

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  static constexpr size_t max_notes = 16;

  std::vector<std::string> notes_;
};

}  // namespace iptng::perf
