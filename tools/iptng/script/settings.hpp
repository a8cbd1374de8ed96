// iptng script: the listing that `perf script` prints, or the same as JSON Lines.
#pragma once

#include "iptng/script/filter.hpp"
#include "iptng/script/itrace.hpp"
#include "iptng/session.hpp"

namespace iptng::tools::script {

struct Settings : SessionSettings {
  enum class Times : uint8_t { absolute, since_first_line, since_last_line };
  enum class Header : uint8_t { none, first, alone };

  Itrace itrace = Itrace::usual();
  bool has_letters = false;  // So `itrace` is no longer the default.
  FieldChoice fields;
  Style style;
  Filter filter;
  Filter::Names graph_functions;
  std::set<perf::RecordType> records;  // Those that get lines.
  Times times = Times::absolute;
  Header header = Header::none;
};

// Returns the exit status.
int run(const Program& program, const Settings& asked);

}  // namespace iptng::tools::script
