// iptng coverage, profile, annotate and merge.
#pragma once

#include <optional>

#include "analysis/counts/counting.hpp"
#include "analysis/counts/reports.hpp"
#include "iptng/session.hpp"

namespace iptng::tools::counts {

using namespace analysis::counts;

// From "K/N". Fails if it is no valid part.
replay::Part parse_part(std::string_view text);

struct ReportSettings {
  enum class Format : uint8_t { edges, lcov, table, json, llvm, gcc, bolt, pprof, callgrind };

  [[nodiscard]] bool is_for_compiler() const {
    return format >= Format::llvm && format <= Format::bolt;
  }
  [[nodiscard]] bool needs_stacks() const { return is_inclusive || format >= Format::pprof; }
  [[nodiscard]] bool is_text() const { return format != Format::gcc && format != Format::pprof; }
  [[nodiscard]] Grouping grouping() const {
    return by == Grouping::function && shows_inlined ? Grouping::inlined_function : by;
  }

  Format format = Format::edges;
  Grouping by = Grouping::function;
  bool shows_inlined = false;
  bool is_inclusive = false;
  std::string binary;        // For a compiler.
  bool all_sources = false;  // Also those that are not on this machine.
};

struct CountSettings : SessionSettings {
  ReportSettings report;
};

struct AnnotateSettings : SessionSettings {
  enum class Colour : uint8_t { on_terminal, always, never };

  std::vector<std::string> functions;
  Colour colour = Colour::on_terminal;
  bool intel_syntax = false;
  bool source_only = false;
  bool json = false;
};

struct MergeSettings {
  InputSettings input;  // Only where binaries are, and `strict`.
  ReportSettings report;
  std::string output = "-";
  std::vector<std::string> shards;
  bool skip_binaries = false;  // Those that are missing or changed are no failure.
};

// Replays the whole selection. Nothing if the input could not be read to its end.
std::optional<Counts> count(Session& session, const SessionSettings& settings, Wanted wanted);

// Each returns the exit status.
int run_annotate(const Program& program, const AnnotateSettings& settings);
int profile_stacks(const Program& program, const CountSettings& all_settings);
int run_count(const Program& program, const CountSettings& settings);
int run_merge(const Program& program, const MergeSettings& settings);

}  // namespace iptng::tools::counts
