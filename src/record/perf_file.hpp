// A perf.data file in the making. Its records gather in a trace buffer, exactly as the file will
// hold them.
#pragma once

#include <iptng/trace-buffer.h>

#include <map>
#include <memory>

#include "record/descriptor.hpp"
#include "record/perf_records.hpp"

namespace iptng::record {

class PerfFile {
 public:
  // Creates the file at once, so that a bad path is found before the command runs.
  explicit PerfFile(const Settings& settings);

  // These return false if the buffer is full. It then stays so.
  bool add(std::string_view record);
  bool add_trace(std::string_view auxtrace_record);

  void add_build_id(const std::string& path, const std::string& id) { build_ids_[path] = id; }

  // Of the records so far.
  [[nodiscard]] uint64_t size() const { return size_; }

  // Writes everything. `last_records` follow those in the buffer, and can say what it lost.
  void write(std::string_view last_records);

 private:
  [[nodiscard]] std::map<unsigned, std::string> features(uint64_t records_offset) const;
  void put(std::string_view bytes);

  const Settings& settings_;
  std::shared_ptr<void> block_;
  iptng_trace buffer_{};
  Descriptor file_;
  uint64_t size_ = 0;
  std::vector<uint64_t> trace_positions_;
  std::map<std::string, std::string> build_ids_;
};

}  // namespace iptng::record
