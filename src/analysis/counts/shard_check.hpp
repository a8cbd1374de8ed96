// Checks that shards make up whole runs, each once. A run is all N shards of one trace.
#pragma once

#include <vector>

#include "analysis/counts/shard.hpp"

namespace iptng::analysis::counts {

class ShardCheck {
 public:
  // `file` is the shard's name in complaints.
  void add(const std::string& file, const Origin& origin);

  // A line for each shard that is repeated or foreign, and for those that are missing.
  [[nodiscard]] std::vector<std::string> complaints() const;

 private:
  struct Run {
    Origin origin;
    std::map<uint64_t, std::string> files;  // By the number of the part.

    [[nodiscard]] bool is_whole() const { return files.size() == origin.part.total; }
    [[nodiscard]] const std::string& first_file() const { return files.begin()->second; }
    [[nodiscard]] std::string missing() const;
    [[nodiscard]] std::string difference_from(const Run& other) const;
  };

  std::vector<Run> runs_;  // In order of appearance.
  std::map<std::tuple<uint64_t, uint64_t, uint64_t>, size_t> indices_;
  std::vector<std::string> repeats_;
};

}  // namespace iptng::analysis::counts
