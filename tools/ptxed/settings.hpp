#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/sideband.hpp"

namespace iptng::tools::ptxed {

// The value of --raw, --elf or --pevent:kcore.
struct CodeSource {
  enum class Kind : uint8_t { raw, elf, kcore };

  Kind kind;
  std::string_view text;
};

// What the command line asks for.
struct Settings {
  // Returns false if there is nothing more to do.
  [[nodiscard]] bool parse(const Program& program);

  std::optional<FileRange> trace;
  pt_config config{};
  bool insn_decoder = false;
  bool resync_on_error = false;
  SidebandOptions sideband;

  std::vector<CodeSource> code;
  std::optional<uint64_t> iscache_limit;
  bool verbose = false;

  bool quiet = false;
  bool no_inst = false;
  bool att = false;
  bool raw_insn = false;
  bool offset = false;
  bool time = false;
  bool event_time = false;
  bool event_ip = false;
  bool show_blocks = false;
  bool check = false;
  bool stat_insn = false;
  bool stat_blocks = false;
};

}  // namespace iptng::tools::ptxed
