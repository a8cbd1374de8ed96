// A perf.data file, written as its records come.
//
// After each flush the header counts the records so far, so perf can read the file of a killed
// recorder. Until finish() it lists no features, although bytes follow the records: by that our
// reader knows the file to be incomplete. An output that cannot seek gets the pipe format.
#pragma once

#include <map>
#include <vector>

#include "perf/write.hpp"
#include "recorder/descriptor.hpp"
#include "recorder/settings.hpp"

namespace iptng::record {

class PerfFile {
 public:
  // Creates the file at once, so that a bad path is found before the command runs.
  explicit PerfFile(const Settings& settings);

  // These return false if the file has reached --max-size. It then stays full.
  bool add(std::string_view kernel_record);
  bool add_trace(std::string_view auxtrace_record);

  // Returns false if the path has another id already. The file can list only one.
  bool add_build_id(const std::string& path, const std::string& id);

  // Whether it is a pipe that the command's own output must be kept out of.
  [[nodiscard]] bool is_standard_output() const;

  // The size of the records so far, before any compression.
  [[nodiscard]] uint64_t size() const { return size_; }

  // Writes the records that wait in memory.
  void flush();

  // Completes and closes the file. `last_records` are taken even if it is full, to say what is
  // lost.
  void finish(std::string_view last_records);

 private:
  [[nodiscard]] perf::FeatureContents features() const;
  [[nodiscard]] perf::Section records() const;
  void write_head(const perf::FeatureContents& contents);
  bool admit(size_t size);
  void put(std::string_view bytes);

  const Settings& settings_;
  Descriptor file_;
  bool is_pipe_ = false;
  bool is_full_ = false;
  uint64_t size_ = 0;
  uint64_t written_ = 0;
  std::string waiting_;
  std::string waiting_to_compress_;
  perf::Deflater deflater_;
  size_t placed_traces_ = 0;  // The positions after these are in `waiting_`, not yet in the file.
  std::vector<uint64_t> trace_positions_;
  std::map<std::string, std::string> build_ids_;
};

}  // namespace iptng::record
