// Chunks of any size to a window of contiguous bytes.
//
// The window is nearly always the caller's own chunk. Only when a packet or a look-ahead runs past
// its end are the unread bytes carried over into a small buffer, and the next chunk's first bytes
// appended. Once the carried bytes are used up, the window returns to the chunk.
#pragma once

#include <iptng/stream.h>

#include <array>
#include <span>

#include "packet/wire.hpp"

namespace iptng::stream {

class Input {
 public:
  // Why the window cannot grow.
  enum class Boundary { none, end, failure, gap };

  Input(iptng_get_trace_t* get_trace, void* data) : get_trace_(get_trace), data_(data) {}
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  [[nodiscard]] Position begin() const { return begin_; }
  [[nodiscard]] Position end() const { return end_; }
  [[nodiscard]] size_t size() const { return static_cast<size_t>(end_ - begin_); }

  // It may also move back, over bytes that it has passed since the last extend().
  void move_to(Position position) { begin_ = position; }

  // Makes the window longer, and may move it. False at a boundary. The window must be no longer
  // than the look-ahead and a packet.
  [[nodiscard]] bool extend();

  // Passes the boundary that extend() has met. At a gap, what is left of the window is dropped.
  Boundary cross();

  // Before the first chunk: so many bytes came before it, and it may continue them.
  void start_at(uint64_t offset) { pulled_ = offset; }

  // Of begin(), over all chunks.
  [[nodiscard]] uint64_t offset() const { return pulled_ - rest_.size() - size(); }

  // The last one pulled before any boundary.
  [[nodiscard]] const iptng_chunk& chunk() const { return chunk_; }

  // What get_trace returned at a failure.
  [[nodiscard]] int failure() const { return failure_; }

 private:
  static constexpr size_t append_size = 256;

  bool pull();
  void accept(const iptng_chunk& chunk);
  void carry_over();

  Position begin_ = nullptr;
  Position end_ = nullptr;
  std::span<const uint8_t> rest_;  // Of the chunk, behind the window.
  size_t appended_ = 0;            // The bytes before rest_ that are also at the window's end.
  bool carried_ = false;           // The window is in carry_.
  uint64_t pulled_ = 0;

  iptng_get_trace_t* get_trace_;
  void* data_;
  iptng_chunk chunk_{};
  iptng_chunk beyond_gap_{};
  Boundary boundary_ = Boundary::none;
  int failure_ = 0;
  std::array<uint8_t, size_t{2} * IPTNG_STREAM_LOOKAHEAD> carry_;
};

}  // namespace iptng::stream
