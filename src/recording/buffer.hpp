// The trace as it is stored.
#pragma once

#include "recording/spool.hpp"

namespace iptng::recording {

// The recording's file, followed by copies of the trace that it holds in compressed form.
class TraceBytes {
 public:
  explicit TraceBytes(File file) : file_(std::move(file)) {}

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] bool is_copy(uint64_t position) const { return position > file_.size(); }

  // Returns the position of the copy.
  uint64_t add_copy(ByteSpan bytes) {
    if (!copies_.is_open()) copies_ = File::temporary();
    const uint64_t position = first_copy() + copies_.size();
    copies_.append(bytes);
    return position;
  }

  void read(uint64_t position, std::span<uint8_t> bytes) const {
    is_copy(position) ? copies_.read(position - first_copy(), bytes) : file_.read(position, bytes);
  }

  [[nodiscard]] MappedBytes map(uint64_t position, size_t size) const {
    return is_copy(position) ? copies_.map(position - first_copy(), size)
                             : file_.map(position, size);
  }

 private:
  [[nodiscard]] uint64_t first_copy() const { return file_.size() + 1; }

  File file_;
  File copies_;
};

// The recorder pads a buffer with zeros, to a multiple of 8 bytes.
inline constexpr size_t max_padding = 7;

// The trace of one AUXTRACE record or one sample.
struct Buffer {
  uint64_t position = 0;  // In TraceBytes.
  uint64_t size = 0;
  uint64_t offset = 0;     // In its queue's stream.
  uint64_t reference = 0;  // For a sample, its time until the queues are laid out.
  uint64_t number = 0;
  uint64_t use_begin = 0;  // The part in use, counted from its start.
  uint64_t use_end = 0;
  int32_t tid = -1;
  int32_t cpu = -1;
  bool in_sample = false;
  bool after_damage = false;  // Part of the file before it was skipped.
  bool consecutive = false;
};

}  // namespace iptng::recording
