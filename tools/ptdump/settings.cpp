#include "ptdump/settings.hpp"

#include "common/trace.hpp"

namespace iptng::tools::ptdump {

bool Settings::parse(const Program& program) {
  Options options(program, "[OPTION]... FILE[:FROM[-TO]]",
                  "Lists the packets of an Intel PT trace. FILE may be a pipe, or - for standard "
                  "input.");

  options.heading("What to list");
  options.flag("--no-sync", "start at offset 0, not at the first PSB", no_sync);
  options.flag("--quiet", "hide all packets, and undo earlier --sb options", [this] {
    quiet = true;
    sideband.print_flags = 0;
  });
  options.flag("--no-pad", "hide PAD", no_pad);
  options.flag("--no-timing", "hide TSC, TMA, MTC, CYC and CBR", no_timing);
  options.flag("--no-cyc", "hide CYC, and leave it out of the time", no_cyc);
  options.flag("--no-offset", "drop the offset column", no_offset);
  options.flag("--raw", "show each packet's bytes", raw);

  options.heading("Notes beside packets");
  options.flag("--lastip", "the full address", last_ip);
  options.flag("--exec-mode", "the code size", exec_mode);
  options.flag("--time", "the estimated time-stamp counter", time);
  options.flag("--tcal", "the estimated TSC ticks per core cycle", tcal);
  options.flag("--time-delta", "show --time or --tcal as differences", time_delta);
  options.flag("--no-tcal", "never estimate the length of a cycle", no_tcal);
  options.flag("--no-wall-clock", "count time from 0 until the first TSC", no_wall_clock);
  options.flag("--keep-tcal-on-ovf", "keep the length of a cycle across OVF", keep_tcal_on_ovf);

  add_recording_options(options, config);
  sideband.add_to(options, [](std::string_view) { /* Packets are listed without code. */ });
  options.value("--pevent FILE[:FROM[-TO]]", "the same as --pevent:primary",
                [this](std::string_view range) { sideband.add_file(range, true); });

  const auto take_trace = [this](std::string_view range) {
    if (trace) fail("more than one trace: {} and {}; see --help", trace->path, range);
    trace = parse_file_range(range, 2);
  };
  if (!options.parse(take_trace)) return false;
  if (time && tcal) fail("specify either --time or --tcal");
  if (!trace) fail("No processor trace file specified");
  return true;
}

}  // namespace iptng::tools::ptdump
