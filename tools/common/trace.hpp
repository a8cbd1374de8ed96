// The trace that a tool is given, and how it was recorded.
#pragma once

#include <intel-pt.h>

#include <span>

#include "common/input_file.hpp"
#include "common/options.hpp"

namespace iptng::tools {

using PacketDecoder = Owned<pt_packet_decoder, pt_pkt_free_decoder>;

// The text for a function's negative result.
inline std::string_view error_text(int status) { return pt_errstr(pt_errcode(status)); }

// Adds --cpu and the timing parameters, which fill `config`.
void add_recording_options(Options& options, pt_config& config);

// Sets the errata for the processor in `config`, if it names one. Returns 0 or an error.
int find_errata(pt_config& config);

void warn_of_no_psb(const Program& program, std::string_view path);

// The bytes of a trace, from a file or a pipe. There is at least one.
class Trace {
 public:
  explicit Trace(const FileRange& range);

  [[nodiscard]] std::span<const uint8_t> bytes() const { return bytes_; }

  // `settings`, completed with these bytes.
  [[nodiscard]] pt_config config(pt_config settings = {}) const;

  // Warns if this is a perf.data file, or if it has no PSB although it `needs_psb`.
  void warn_if_unfit(const Program& program, bool needs_psb = true) const;

 private:
  InputFile file_;
  std::span<const uint8_t> bytes_;
};

}  // namespace iptng::tools
