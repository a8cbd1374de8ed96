#include <algorithm>

#include "common/sideband.hpp"

namespace iptng::tools {

PeventSettings::PeventSettings() {
  config.size = sizeof config;
  config.time_mult = 1;
  config.kernel_start = UINT64_MAX;
}

void SidebandOptions::add_to(Options& options, const Options::Handler& take_kcore) {
  options.heading("Sideband files; each takes the settings named before it");
  options.value("--pevent:primary FILE[:FROM[-TO]]", "perf records of the traced CPU or thread",
                [this](std::string_view range) { add_file(range, true); });
  options.value("--pevent:secondary FILE[:FROM[-TO]]", "perf records of another CPU",
                [this](std::string_view range) { add_file(range, false); });
  add_settings(options);
  options.value("--pevent:kcore FILE[:BASE]", "an ELF file with the kernel's code", take_kcore);
  options.heading("Sideband output");
  add_print_options(options);
}

void SidebandOptions::add_print_options(Options& options) {
  const auto add = [&](std::string_view syntax, std::string_view help, uint32_t set,
                       uint32_t clear = 0) {
    options.flag(syntax, help, [this, set, clear] { print_flags = (print_flags & ~clear) | set; });
  };
  add("--sb, --sb:compact", "print records, one a line", ptsbp_compact, ptsbp_verbose);
  add("--sb:verbose", "print records, one field a line", ptsbp_verbose, ptsbp_compact);
  add("--sb:filename", "show each record's file", ptsbp_filename);
  add("--sb:offset", "show each record's offset", ptsbp_file_offset);
  add("--sb:time", "show each record's time", ptsbp_tsc);
  options.flag("--sb:warn", "print sideband warnings", show_warnings);
}

void SidebandOptions::add_settings(Options& options) {
  using Config = pt_sb_pevent_config;
  const auto number = [&]<class Number>(std::string_view syntax, std::string_view help,
                                        Number Config::*field) {
    options.number(syntax, help, std::numeric_limits<Number>::max(), [this, field](uint64_t given) {
      changes_.emplace_back(
          [=](PeventSettings& settings) { settings.config.*field = static_cast<Number>(given); });
    });
  };
  const auto path = [&](std::string_view syntax, std::string_view help,
                        std::optional<std::string> PeventSettings::*field) {
    options.value(syntax, help, [this, field](std::string_view given) {
      changes_.emplace_back([=](PeventSettings& settings) { settings.*field = given; });
    });
  };
  number("--pevent:sample-type N", "perf_event_attr.sample_type", &Config::sample_type);
  options.value("--pevent:sample-config ID:TYPE", "the sample type of one event; may be repeated",
                [this](std::string_view text) { add_sample_type(text); });
  number("--pevent:time-zero N", "perf_event_mmap_page.time_zero", &Config::time_zero);
  number("--pevent:time-shift N", "perf_event_mmap_page.time_shift", &Config::time_shift);
  number("--pevent:time-mult N", "perf_event_mmap_page.time_mult", &Config::time_mult);
  number("--pevent:tsc-offset N", "use records this many ticks earlier", &Config::tsc_offset);
  number("--pevent:kernel-start ADDRESS", "the lowest kernel address", &Config::kernel_start);
  path("--pevent:sysroot PATH", "a prefix for the names of mapped files", &PeventSettings::sysroot);
  path("--pevent:vdso-x64 FILE", "the vdso of 64-bit processes", &PeventSettings::vdso_x64);
  path("--pevent:vdso-x32 FILE", "the vdso of x32 processes", &PeventSettings::vdso_x32);
  path("--pevent:vdso-ia32 FILE", "the vdso of 32-bit processes", &PeventSettings::vdso_ia32);
}

void SidebandOptions::add_sample_type(std::string_view text) {
  const auto [head, type] = Numbered(text);
  const auto identifier = parse_number(head);
  if (!identifier || !type) fail("bad sample config {}: it must be id:type", text);
  changes_.emplace_back([entry = pev_sample_type{*identifier, *type}](PeventSettings& settings) {
    if (settings.sample_types.size() == UINT8_MAX) {
      fail("--pevent:sample-config: more than {} entries", UINT8_MAX);
    }
    settings.sample_types.push_back(entry);
  });
}

void SidebandOptions::add_file(std::string_view range, bool primary) {
  files_.push_back({parse_file_range(range), primary, changes_.size()});
}

PeventSettings SidebandOptions::settings_for(const File& file) const {
  PeventSettings settings;
  const std::span changes(changes_);
  for (const auto& change : changes.subspan(files_.back().changes_before)) change(settings);
  const auto defaults = std::ssize(settings.sample_types);
  for (const auto& change : changes.first(file.changes_before)) change(settings);

  // The first entry for an identifier wins, so the defaults go last.
  auto& types = settings.sample_types;
  std::rotate(types.begin(), types.begin() + defaults, types.end());
  return settings;
}

}  // namespace iptng::tools
