#include "iptng/script/header.hpp"

#include "analysis/text.hpp"
#include "iptng/script/events.hpp"

namespace iptng::tools::script {

std::string header_text(const recording::Recording& recording) {
  const perf::Features& features = recording.contents.features;
  std::string text = "# ========\n";
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) text += fmt::format("# {} : {}\n", name, analysis::printable(value));
  };
  const auto add_number = [&](std::string_view name, uint64_t value, std::string_view unit = "") {
    if (value != 0) add(name, fmt::format("{}{}", value, unit));
  };
  add("hostname", features.hostname);
  add("os release", features.os_release);
  add("perf version", features.perf_version);
  add("arch", features.arch);
  add_number("nrcpus online", features.online_cpu_count);
  add_number("nrcpus avail", features.cpu_count);
  add("cpudesc", features.cpu_description);
  add("cpuid", features.cpuid);
  add_number("total memory", features.total_memory, " kB");
  add("cmdline", features.command_line);
  for (const perf::Event& event : recording.contents.events.all()) {
    add("event", fmt::format("name = {}, type = {}, config = {}", name_of(event),
                             event.attributes.type, c_hex(event.attributes.config)));
  }
  text += "# contains AUX area data (e.g. instruction trace)\n";
  for (const auto& [name, time] : {std::pair("first", features.first_sample_time),
                                   std::pair("last", features.last_sample_time)}) {
    if (time != 0)
      add(fmt::format("time of {} sample", name),
          fmt::format("{}.{:06}", time / 1'000'000'000, time / 1000 % 1'000'000));
  }
  return text + "# ========\n#\n";
}

}  // namespace iptng::tools::script
