#include "iptng/info.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "analysis/text.hpp"
#include "common/output.hpp"
#include "iptng/error_summary.hpp"
#include "iptng/script/events.hpp"

namespace iptng::tools {
namespace {

using analysis::printable;
using analysis::with_commas;
using PerfData = Owned<iptng_perf, iptng_perf_close>;

// It describes a recording as the library does.
PerfData open_perf_data(const InputSettings& input) {
  check_perf_input(input);
  iptng_perf_options options{};
  options.size = sizeof options;
  options.symfs = input.symfs.c_str();
  options.buildid_dir = input.build_id_dir.c_str();
  std::array<char, 8192> message{};
  iptng_perf* const perf =
      input.opened_path() == "-"
          ? iptng_perf_open_fd(STDIN_FILENO, &options, message.data(), message.size())
          : iptng_perf_open(input.opened_path().c_str(), &options, message.data(), message.size());
  if (perf == nullptr) fail("{}: {}", input.name(), message.data());
  return PerfData(perf);
}

std::string id_text(int32_t id) { return id < 0 ? "-" : std::to_string(id); }

class Report {
 public:
  Report(const Program& program, const InfoSettings& settings)
      : program_(program), settings_(settings) {}

  int run() {
    if (settings_.input.is_raw()) {
      describe(*open_recording(program_, settings_.input));
    } else {
      const PerfData perf = open_perf_data(settings_.input);
      describe(perf.get());
      list_queues(perf.get());
      list_binaries(perf.get());
    }
    output_.flush();
    return report_errors(program_, settings_.input, errors_);
  }

 private:
  void fact(std::string_view name, std::string_view value) {
    if (!value.empty()) output_.print("{:12}{}\n", fmt::format("{}:", name), printable(value));
  }

  void clock_facts(uint32_t mtc_period, uint32_t numerator, uint32_t denominator, uint32_t ratio) {
    fact("Clocks", fmt::format("MTC period {}, TSC:crystal ratio {}/{}, nominal ratio {}",
                               mtc_period, numerator, denominator, ratio));
  }

  void describe(const recording::Recording& trace) {
    const pt_config& config = settings_.input.recording;
    fact("File", settings_.input.name() + " (raw trace)");
    if (config.cpu.vendor != pcv_unknown) {
      fact("Processor", fmt::format("GenuineIntel,{},{},{}", config.cpu.family, config.cpu.model,
                                    config.cpu.stepping));
    }
    fact("Time", trace.has(iptng_perf_is_timed) ? "TSC" : "none");
    clock_facts(config.mtc_freq, config.cpuid_0x15_ebx, config.cpuid_0x15_eax, config.nom_freq);
    fact("Trace", with_commas(trace.trace_size()) + " bytes");

    output_.print("\nSections: {}\n", trace.sections.size());
    for (const recording::RawInput::Section& section : trace.sections) {
      output_.print("  {:16x}-{:<16x} {} at {:#x}\n", section.address,
                    section.address + section.size, printable(section.path), section.offset);
    }
  }

  void describe(const iptng_perf* perf) {
    const iptng_perf_info& info = *iptng_perf_get_info(perf);
    const auto has = [&](uint32_t property) { return (info.properties & property) != 0; };
    const auto those_set = [&](std::initializer_list<std::pair<uint32_t, std::string_view>> all) {
      std::vector<std::string_view> words;
      for (const auto& [property, word] : all) {
        if (has(property)) words.push_back(word);
      }
      return fmt::to_string(fmt::join(words, ", "));
    };

    const bool is_archive = !settings_.input.archive.folder.empty();
    const std::string form =
        those_set({{iptng_perf_is_pipe, "pipe format"},
                   {iptng_perf_is_directory, is_archive ? "archive" : "directory"},
                   {iptng_perf_is_compressed, "compressed"}});
    fact("File", settings_.input.name() + (form.empty() ? "" : " (" + form + ")"));
    fact("Processor", info.cpuid);
    for (uint32_t index = 0; index < info.event_count; ++index) {
      const iptng_perf_event& event = *iptng_perf_get_event(perf, index);
      const bool is_pt = &event == info.pt_event;
      const std::string name = is_pt && *event.name == '\0' ? "intel_pt" : script::name_of(event);
      fact("Event", is_pt ? name + " (Intel PT)"
                          : fmt::format("{} ({} samples)", name, with_commas(event.samples)));
    }

    constexpr std::array<std::string_view, 3> modes = {"full", "snapshot", "sample"};
    constexpr std::array<std::string_view, 4> switches = {"", ", with sched_switch samples",
                                                          ", with context switches",
                                                          ", with cpu-wide context switches"};
    fact("Mode", fmt::format("{}, {}{}", modes.at(info.mode),
                             has(iptng_perf_is_per_cpu) ? "per cpu" : "per thread",
                             info.switch_mode < switches.size() ? switches[info.switch_mode] : ""));
    fact("Traced", those_set({{iptng_perf_has_user, "user code"},
                              {iptng_perf_has_kernel, "kernel code"},
                              {iptng_perf_has_branches, "branches"},
                              {iptng_perf_lacks_tnt, "no outcomes of branches (notnt)"},
                              {iptng_perf_has_return_compression, "compressed returns"}}));
    fact("Filter", info.filter);
    if (has(iptng_perf_is_timed)) {
      fact("Time", those_set({{iptng_perf_has_tsc, "TSC"},
                              {iptng_perf_has_mtc, "MTC"},
                              {iptng_perf_has_cyc, "CYC"}}));
      clock_facts(info.mtc_period, info.tsc_ctc_ratio_n, info.tsc_ctc_ratio_d,
                  info.max_non_turbo_ratio);
    } else {
      fact("Time", "none");
    }
    fact("Trace", with_commas(info.trace_size) + " bytes");
    for (const char* const* damage = info.damage; *damage != nullptr; ++damage) {
      errors_.damage.insert(*damage);
    }
  }

  void list_queues(iptng_perf* perf) {
    const iptng_perf_info& info = *iptng_perf_get_info(perf);
    const uint32_t count = info.queue_count;
    constexpr std::string_view row = "{:>7} {:>5} {:>8} {:>8} {:>8} {:>15} {:>7}\n";
    output_.print("\nQueues: {}\n", count);
    output_.print(row, "queue", "cpu", "pid", "tid", "buffers", "bytes", "losses");
    for (uint32_t index = 0; index < count; ++index) {
      const iptng_perf_queue& queue = *iptng_perf_get_queue(perf, index);
      // The tid in a cpu's queue says nothing about what ran there.
      const bool has_thread = (info.properties & iptng_perf_is_per_cpu) == 0;
      output_.print(row, queue.idx, id_text(queue.cpu), id_text(has_thread ? queue.pid : -1),
                    id_text(has_thread ? queue.tid : -1), queue.buffer_count,
                    with_commas(queue.trace_size), queue.losses);
      if (queue.losses != 0) errors_.add({iptng_error_lost}, {queue.losses});
    }
    for (uint32_t index = 0; settings_.buffers && index < count; ++index) list_buffers(perf, index);
  }

  void list_buffers(iptng_perf* perf, uint32_t queue) {
    constexpr std::string_view row = "{:>7} {:>12} {:>13} {:>10} {:>10} {:>18} {}\n";
    const auto hex = [](uint64_t value) { return fmt::format("{:#x}", value); };
    output_.print("\nBuffers of queue {}:\n", iptng_perf_get_queue(perf, queue)->idx);
    output_.print(row, "number", "file offset", "stream offset", "size", "used", "reference",
                  "consecutive");
    iptng_perf_buffer buffer{};
    for (uint64_t index = 0; iptng_perf_get_buffer(perf, queue, index, &buffer, sizeof buffer) == 0;
         ++index) {
      output_.print(row, buffer.buffer_nr, hex(buffer.data_offset), hex(buffer.offset), buffer.size,
                    buffer.use_size, hex(buffer.reference), buffer.consecutive ? "yes" : "no");
    }
  }

  void list_binaries(iptng_perf* perf) {
    constexpr std::array<std::string_view, 4> statuses = {"found", "missing", "changed", "no file"};
    std::array<uint64_t, statuses.size()> counts{};
    std::string rows;
    for (uint32_t index = 0; const iptng_perf_binary* binary = iptng_perf_get_binary(perf, index);
         ++index) {
      ++counts.at(binary->status);
      rows += fmt::format("  {:8} {}{}\n", statuses[binary->status], printable(binary->name),
                          printable(remark(*binary)));
      if (binary->mappings != 0) {
        rows += fmt::format("{:11}  loaded at {:#x}{}\n", "", binary->address,
                            binary->mappings > 1 ? fmt::format(", the first of {} mappings",
                                                               with_commas(binary->mappings))
                                                 : "");
      }
      if (*binary->doubt != '\0')
        rows += fmt::format("{:11}  may not be the code that ran: {}\n", "", binary->doubt);
    }
    std::vector<std::string> totals;
    for (size_t status = 0; status < counts.size(); ++status) {
      if (counts[status] != 0)
        totals.push_back(fmt::format("{} {}", counts[status], statuses[status]));
    }
    output_.print("\nBinaries: {}\n{}",
                  totals.empty() ? "none" : fmt::to_string(fmt::join(totals, ", ")), rows);
    if (const uint64_t unusable = counts[iptng_perf_missing] + counts[iptng_perf_changed]) {
      errors_.damage.insert(fmt::format(
          "{} {} missing or changed; give the traced machine's files with --symfs, or its cache "
          "with --buildid-dir",
          with_commas(unusable), unusable == 1 ? "binary is" : "binaries are"));
    }
  }

  [[nodiscard]] std::string remark(const iptng_perf_binary& binary) const {
    const std::string& unpacked = settings_.input.archive.folder;
    const std::string_view path = binary.path;
    switch (binary.status) {
      case iptng_perf_found:
        if (!unpacked.empty() && path.starts_with(unpacked)) return " (from the archive)";
        if (path.starts_with("/proc/self/")) return fmt::format(" (from {})", binary.origin);
        if (*binary.origin != '\0') return fmt::format(" (from {}, at {})", binary.origin, path);
        return path == binary.name ? "" : fmt::format(" (at {})", path);
      case iptng_perf_changed:
        return fmt::format(" (build id {} was recorded, but {} has {})", binary.build_id, path,
                           *binary.found_build_id == '\0' ? "none" : binary.found_build_id);
      default:
        return *binary.build_id == '\0' ? "" : fmt::format(" (build id {})", binary.build_id);
    }
  }

  const Program& program_;
  const InfoSettings& settings_;
  analysis::Errors errors_;
  Output output_;
};

}  // namespace

int run_info(const Program& program, const InfoSettings& settings) {
  return Report(program, settings).run();
}

}  // namespace iptng::tools
