// iptng calls, export and latency.
#pragma once

#include "analysis/latency/picked_calls.hpp"
#include "iptng/session.hpp"

namespace iptng::tools::calls {

using namespace analysis::calls;

// What all three take.
struct Settings : SessionSettings {
  Criteria criteria;
  analysis::latency::Pick pick;
  bool shows_inlined = false;
  bool instructions = false;  // Count them even if there is time.
};

struct TreeSettings : Settings {
  bool merge = false;
  bool shows_starts = false;
  bool json = false;
};

struct ExportSettings : Settings {
  enum class Format : uint8_t { json, perfetto, folded };

  Format format = Format::json;
};

struct LatencySettings : Settings {
  bool explains = false;
  bool json = false;
};

// Each returns the exit status.
int run_latency(const Program& program, const LatencySettings& settings);
int print_tree(const Program& program, const TreeSettings& settings);
int export_calls(const Program& program, const ExportSettings& settings);

// Decodes the recording, and gives its calls to a writer.
using MakeWriter = std::function<std::unique_ptr<Writer>(Output&, TimeUnit)>;
int write_calls(const Program& program, const Settings& settings, Merging merging,
                const MakeWriter& make_writer);

}  // namespace iptng::tools::calls
