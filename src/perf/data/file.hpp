// Files that are read by position, so that their size costs no memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "perf/fields.hpp"

namespace iptng::perf {

// Part of a file in memory. Writing to it leaves the file alone.
struct MappedBytes {
  std::shared_ptr<void> pages;
  size_t pages_size = 0;
  std::span<uint8_t> bytes;
};

// Every operation throws a Failure if the system refuses it.
class File {
 public:
  // These two copy anything but a regular file to a temporary one.
  static File open(const std::string& path);
  static File from_descriptor(int descriptor);

  // Empty and nameless, in $TMPDIR.
  static File temporary();

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool has(uint64_t offset, uint64_t size) const {
    return offset <= size_ && size <= size_ - offset;
  }

  void read(uint64_t offset, std::span<uint8_t> bytes) const;  // Safe across threads.
  [[nodiscard]] std::vector<uint8_t> read(uint64_t offset, size_t size) const;
  [[nodiscard]] MappedBytes map(uint64_t offset, size_t size) const;
  void append(ByteSpan bytes);

 private:
  explicit File(int descriptor) : descriptor_(descriptor) {}

  int descriptor_ = -1;
  uint64_t size_ = 0;
};

// Bytes that only grow at their end. All but the last few megabytes go to a temporary file.
class Spool {
 public:
  [[nodiscard]] uint64_t size() const { return file_.size() + tail_.size(); }

  void append(ByteSpan bytes);
  void read(uint64_t offset, std::span<uint8_t> bytes) const;

 private:
  File file_;
  std::vector<uint8_t> tail_;
};

template <class Value>
ByteSpan bytes_of(const Value& value) {
  static_assert(std::is_trivially_copyable_v<Value>);
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

// Requires that `bytes` start with those of a Value.
template <class Value>
Value value_in(ByteSpan bytes) {
  Value value;
  std::ranges::copy(bytes.first(sizeof value), reinterpret_cast<uint8_t*>(&value));
  return value;
}

// An array in a Spool.
template <class Row>
class Table {
 public:
  [[nodiscard]] uint64_t size() const { return spool_.size() / sizeof(Row); }

  void push_back(const Row& row) { spool_.append(bytes_of(row)); }

  void read(uint64_t first, std::span<Row> rows) const {
    spool_.read(first * sizeof(Row), {reinterpret_cast<uint8_t*>(rows.data()), rows.size_bytes()});
  }

  Row operator[](uint64_t index) const {
    Row row;
    read(index, {&row, 1});
    return row;
  }

 private:
  Spool spool_;
};

// Neighbouring rows of a Table.
struct Rows {
  uint64_t first = 0;
  uint64_t count = 0;

  [[nodiscard]] uint64_t end() const { return first + count; }
};

// Serves many small reads of a File or Spool with a few large ones.
template <class Source>
class Window {
 public:
  Window(const Source& source, size_t usual_size) : source_(&source), usual_size_(usual_size) {}

  // Requires that the source has these bytes. They are valid until the next call.
  ByteSpan at(uint64_t offset, size_t size) {
    if (offset < start_ || offset + size > start_ + bytes_.size()) {
      start_ = offset;
      bytes_.resize(std::min<uint64_t>(std::max(size, usual_size_), source_->size() - offset));
      source_->read(offset, bytes_);
    }
    return ByteSpan(bytes_).subspan(offset - start_, size);
  }

 private:
  const Source* source_;
  size_t usual_size_;
  uint64_t start_ = 0;
  std::vector<uint8_t> bytes_;
};

}  // namespace iptng::perf
