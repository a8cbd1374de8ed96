#include "common/trace.hpp"

namespace iptng::tools {

void add_recording_options(Options& options, pt_config& config) {
  options.heading("How the trace was recorded");
  options.value("--cpu F/M[/S]", "family, model and stepping, for errata; or none",
                [&config](std::string_view text) {
                  const auto cpu = parse_cpu(text);
                  if (!cpu) fail("--cpu {}: cpu must be specified as f/m[/s]", text);
                  config.cpu = *cpu;
                });
  options.number("--mtc-freq N", "the MTC period, 0 to 15", config.mtc_freq, 15);
  options.number("--nom-freq N", "the nominal core:bus ratio", config.nom_freq);
  options.number("--cpuid-0x15.eax N", "the TSC:crystal ratio's denominator",
                 config.cpuid_0x15_eax);
  options.number("--cpuid-0x15.ebx N", "the TSC:crystal ratio's numerator", config.cpuid_0x15_ebx);
}

int find_errata(pt_config& config) {
  return config.cpu.vendor == pcv_unknown ? 0 : pt_cpu_errata(&config.errata, &config.cpu);
}

void warn_of_no_psb(const Program& program, std::string_view path) {
  program.warn(
      fmt::format("warning: {} has no PSB packet, so decoding has nowhere to start", path));
}

Trace::Trace(const FileRange& range)
    : file_(range.path), bytes_(file_.load(range.to.value_or(UINT64_MAX))) {
  const size_t size = bytes_.size();
  if (range.from >= size) fail_beyond_end(file_.path(), range.from, size);
  if (range.to > size) {
    fail("bad range {:#x} in {}: it has only {:#x} bytes", *range.to, file_.path(), size);
  }
  bytes_ = bytes_.subspan(range.from);
}

pt_config Trace::config(pt_config settings) const {
  settings.size = sizeof settings;
  settings.begin = const_cast<uint8_t*>(bytes_.data());  // Decoders only read.
  settings.end = settings.begin + bytes_.size();
  return settings;
}

void Trace::warn_if_unfit(const Program& program, bool needs_psb) const {
  const std::string_view text(reinterpret_cast<const char*>(bytes_.data()), bytes_.size());
  if (text.starts_with("PERFILE2")) {
    program.warn(fmt::format(
        "warning: {} is a perf.data file, not a raw trace; `iptng extract` writes out its trace "
        "and sideband, and prints the command that reads them",
        file_.path()));
    return;
  }
  const pt_config whole = config();
  if (needs_psb && pt_pkt_sync_forward(PacketDecoder(pt_pkt_alloc_decoder(&whole)).get()) < 0) {
    warn_of_no_psb(program, file_.path());
  }
}

}  // namespace iptng::tools
