// iptng coverage, profile and merge.
#pragma once

#include <optional>

#include "common/program.hpp"
#include "iptng/input.hpp"

namespace iptng::tools::counts {

// One of the equal parts of an input.
struct Part {
  static constexpr uint64_t max_total = 1'000'000;

  uint64_t number = 1;  // From 1.
  uint64_t total = 1;

  // From "K/N". Fails if it is no valid part.
  static Part parse(std::string_view text);

  [[nodiscard]] bool is_valid() const {
    return 1 <= number && number <= total && total <= max_total;
  }
};

struct ReportSettings {
  enum class Format : uint8_t { edges, lcov, table, json };
  enum class Grouping : uint8_t { function, file, library };

  Format format = Format::edges;
  Grouping by = Grouping::function;
  bool all_sources = false;  // Also those that are not on this machine.
  std::string output = "-";
};

struct CountSettings {
  InputSettings input;
  ReportSettings report;
  uint32_t jobs = 0;          // 0 is one for each processor.
  std::optional<Part> shard;  // If there is one, a shard file takes the report's place.
};

struct MergeSettings {
  InputSettings input;  // Only where binaries are, and `strict`.
  ReportSettings report;
  std::vector<std::string> shards;
  bool skip_binaries = false;  // Those that are missing or changed are no failure.
};

// Each returns the exit status.
int run_count(const Program& program, const CountSettings& settings);
int run_merge(const Program& program, const MergeSettings& settings);

}  // namespace iptng::tools::counts
