// Arrays that can be larger than memory.
#pragma once

#include <algorithm>
#include <type_traits>

#include "recording/perf_names.hpp"

namespace iptng::recording {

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

// Neighbouring rows of a Table.
struct Rows {
  uint64_t first = 0;
  uint64_t count = 0;

  [[nodiscard]] uint64_t end() const { return first + count; }
};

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

  // The first of `rows` for which `is_before` fails, or their end.
  template <class Predicate>
  [[nodiscard]] uint64_t partition_point(Rows rows, Predicate is_before) const {
    while (rows.count != 0) {
      const uint64_t half = rows.count / 2;
      rows = is_before((*this)[rows.first + half])
                 ? Rows{rows.first + half + 1, rows.count - half - 1}
                 : Rows{rows.first, half};
    }
    return rows.first;
  }

 private:
  Spool spool_;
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

}  // namespace iptng::recording
