#pragma once

#include <vector>

#include "platform/allocation.hpp"
#include "platform/compiler.hpp"

namespace iptng::stream {

// The return addresses of the calls since the last PSB.
//
// A processor compresses only returns to its last 64 calls, so forgetting the oldest loses nothing.
// That happens beyond max_depth, and if memory is short.
class CallStack {
 public:
  static constexpr size_t max_depth = 1 << 20;

  // Throws std::bad_alloc.
  CallStack() { addresses_.reserve(256); }

  void push(uint64_t address) {
    if (addresses_.size() == addresses_.capacity()) make_room();
    addresses_.push_back(address);
  }

  // Both give 0 if it is empty.
  [[nodiscard]] uint64_t top() const { return addresses_.empty() ? 0 : addresses_.back(); }
  uint64_t pop() {
    if (addresses_.empty()) return 0;
    const uint64_t address = addresses_.back();
    addresses_.pop_back();
    return address;
  }

  void clear() { addresses_.clear(); }

 private:
  [[IPTNG_NOINLINE]] void make_room() {
    const size_t size = addresses_.size();
    if (size >= max_depth || !try_to([&] { addresses_.reserve(2 * size); })) {
      addresses_.erase(addresses_.begin(), addresses_.begin() + static_cast<ptrdiff_t>(size / 2));
    }
  }

  std::vector<uint64_t> addresses_;
};

}  // namespace iptng::stream
