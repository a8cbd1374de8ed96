#pragma once

#include <linux/perf_event.h>

#include <initializer_list>

#include "support/scratch.hpp"

namespace iptng::test {

// Two 32-bit fields in one word, such as a pid and a tid.
constexpr uint64_t pair(uint32_t first, uint32_t second) { return first + second * 0x1'0000'0000U; }

// Writes perf_event records. A trailer is appended to the record before it.
class PerfRecords {
 public:
  using Words = std::initializer_list<uint64_t>;

  PerfRecords& record(uint32_t type, uint16_t misc, Words body = {}) {
    last_ = bytes_.size();
    return words({pair(type, misc)}).words(body);
  }

  PerfRecords& words(Words values) {
    for (const uint64_t value : values) {
      for (int shift = 0; shift < 64; shift += 8) {
        bytes_.push_back(static_cast<uint8_t>(value >> shift));
      }
    }
    return declare_size(bytes_.size() - last_);
  }

  PerfRecords& name(std::string_view text) {
    bytes_.insert(bytes_.end(), text.begin(), text.end());
    bytes_.resize(bytes_.size() + 8 - text.size() % 8);
    return declare_size(bytes_.size() - last_);
  }

  PerfRecords& declare_size(size_t size) {
    bytes_[last_ + 6] = static_cast<uint8_t>(size);
    bytes_[last_ + 7] = static_cast<uint8_t>(size >> 8);
    return *this;
  }

  PerfRecords& drop_last(size_t count) {
    bytes_.resize(bytes_.size() - count);
    return *this;
  }

  // A trailer of PERF_SAMPLE_TID and PERF_SAMPLE_TIME.
  PerfRecords& at(uint64_t time, uint32_t pid = 0) { return words({pair(pid, pid), time}); }

  PerfRecords& mmap(uint32_t pid, uint64_t address, uint64_t size, uint64_t offset,
                    std::string_view file, uint16_t misc = PERF_RECORD_MISC_USER) {
    return record(PERF_RECORD_MMAP, misc, {pair(pid, pid), address, size, offset}).name(file);
  }
  PerfRecords& fork(uint32_t pid, uint32_t parent, uint32_t tid) {
    return record(PERF_RECORD_FORK, 0, {pair(pid, parent), pair(tid, parent), 0});
  }
  PerfRecords& exec(uint32_t pid) {
    return record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, {pair(pid, pid)}).name("program");
  }
  PerfRecords& start(uint32_t pid) { return record(PERF_RECORD_ITRACE_START, 0, {pair(pid, pid)}); }
  PerfRecords& switch_in() { return record(PERF_RECORD_SWITCH, 0); }
  PerfRecords& lost() { return record(PERF_RECORD_LOST, 0, {1, 2}); }

  [[nodiscard]] const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
  size_t last_ = 0;
};

}  // namespace iptng::test
