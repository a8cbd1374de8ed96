#pragma once

#include <optional>

#include "common/sideband.hpp"

namespace iptng::tools::ptdump {

// What the command line asks for.
struct Settings {
  // Returns false if there is nothing more to do.
  [[nodiscard]] bool parse(const Program& program);

  std::optional<FileRange> trace;
  pt_config config{};
  SidebandOptions sideband;

  bool no_sync = false;
  bool quiet = false;
  bool no_pad = false;
  bool no_timing = false;
  bool no_cyc = false;
  bool no_offset = false;
  bool raw = false;

  bool last_ip = false;
  bool exec_mode = false;
  bool time = false;
  bool tcal = false;
  bool time_delta = false;
  bool no_tcal = false;
  bool no_wall_clock = false;
  bool keep_tcal_on_ovf = false;
};

}  // namespace iptng::tools::ptdump
