// The trace of each cpu or thread, and where it has gaps.
//
// Buffers arrive in file order. Laying them out sorts them by queue, cuts off what is padding or
// repeated, and splits them where trace was lost. That leaves *pieces*, and pieces that continue
// each other form a *stretch*. There can be millions of each, so they are kept in Tables.
#pragma once

#include <unordered_set>

#include "perf/settings.hpp"
#include "recording/buffer.hpp"
#include "recording/sorter.hpp"

namespace iptng::recording {

// The ring buffer of this cpu or thread was full, and trace is missing after `offset`.
struct Loss {
  int32_t cpu = -1;
  int32_t pid = -1;
  int32_t tid = -1;
  uint64_t offset = 0;
};

struct Piece {
  uint64_t position = 0;  // In TraceBytes.
  uint64_t size = 0;
  uint64_t offset = 0;  // In its stretch: 0 follows a gap.
  uint64_t queue_offset = 0;
  uint64_t reference = 0;
  uint64_t buffer_nr = 0;
  uint64_t first_buffer_nr = 0;  // Of its stretch.
  uint64_t losses_before = 0;    // In its queue.
  uint64_t surplus_before = 0;   // Bytes of its queue that perf decodes, and we leave out.
  bool follows_loss = false;     // At once, so that it starts with a packet.
};

struct Stretch : iptng_perf_stretch {
  Rows pieces;
};

struct Queue : iptng_perf_queue {
  Rows buffers;
  Rows pieces;
  Rows stretches;
  std::span<const Loss> loss_list;  // By offset.
};

class Queues {
 public:
  explicit Queues(const TraceBytes& bytes) : bytes_(bytes) {}

  // Returns the buffer's number.
  uint64_t add(uint32_t idx, Buffer buffer);
  void add(const Loss& loss);

  // Comes after the last add(), and before all that follows, which is safe across threads.
  void lay_out(const Settings& settings);

  [[nodiscard]] std::vector<Queue>& all() { return queues_; }
  [[nodiscard]] const std::vector<Queue>& all() const { return queues_; }

  [[nodiscard]] Buffer buffer(const Queue& queue, uint64_t index) const {
    return buffers_[queue.buffers.first + index];
  }
  [[nodiscard]] Piece piece(const Queue& queue, uint64_t index) const {
    return pieces_[queue.pieces.first + index];
  }
  [[nodiscard]] Stretch stretch(const Queue& queue, uint64_t index) const {
    return stretches_[queue.stretches.first + index];
  }

  // An offset in a queue counts the bytes of all its pieces. These require that it has the bytes.
  [[nodiscard]] uint64_t piece_at(const Queue& queue, uint64_t offset) const;
  void read(const Queue& queue, uint64_t offset, std::span<uint8_t> bytes) const;

  // Returns how many bytes there were.
  size_t read(const Stretch& stretch, uint64_t offset, std::span<uint8_t> bytes) const;
  [[nodiscard]] MappedBytes map(const Stretch& stretch) const;

 private:
  class Layout;

  // Of the last of these pieces whose `start` is at most `offset`.
  [[nodiscard]] uint64_t find(Rows pieces, uint64_t Piece::*start, uint64_t offset) const;
  void read(Rows pieces, uint64_t Piece::*start, uint64_t offset, std::span<uint8_t> bytes) const;

  const TraceBytes& bytes_;
  Sorter arrivals_;
  uint64_t arrival_count_ = 0;
  std::unordered_set<uint32_t> indices_;
  std::vector<Loss> losses_;

  std::vector<Queue> queues_;
  Table<Buffer> buffers_;
  Table<Piece> pieces_;
  Table<Stretch> stretches_;
};

}  // namespace iptng::recording
