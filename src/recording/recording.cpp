#include "recording/recording.hpp"

#include <sys/stat.h>

#include <bit>
#include <filesystem>

#include "recording/container.hpp"
#include "recording/psb_index.hpp"

namespace iptng::recording {
namespace {

Settings read_perf_data(Contents& contents, const std::string& folder) {
  read_container(contents, folder);
  Settings settings(contents.auxtrace_info, contents.events, contents.features, contents.damage);
  contents.queues.lay_out(settings);
  if (contents.queues.all().empty()) contents.damage.note("the Intel PT event recorded no trace");
  return settings;
}

std::optional<int64_t> modification_time(const File& file) {
  struct stat status {};
  return stat(file.path_of_descriptor().c_str(), &status) == 0
             ? std::optional<int64_t>(status.st_mtime)
             : std::nullopt;
}

std::vector<Filter> filters_of(const pt_conf_addr_filter& given) {
  const auto ranges = std::bit_cast<AddressRanges>(given);
  std::vector<Filter> filters;
  for (size_t index = 0; index < ranges.bounds.size(); ++index) {
    const uint64_t kind = ranges.kinds >> 4 * index & 15;
    const auto [first, last] = ranges.bounds[index];
    if (kind != AddressRanges::trace && kind != AddressRanges::stop) continue;
    const uint64_t size = last < first ? 0 : std::min(last - first, UINT64_MAX - 1) + 1;
    filters.push_back({kind == AddressRanges::trace, first, size, {}});
  }
  return filters;
}

Settings read_raw_trace(Contents& contents, const pt_config& config) {
  // The value nearest to this one that has a TSC packet's 56 bits is the packet's own.
  constexpr uint64_t tsc_reference = uint64_t{1} << 55;

  Settings settings;
  // A trace without return compression decodes just as well with it.
  settings.properties = iptng_perf_has_branches | iptng_perf_has_return_compression;
  settings.cpu = config.cpu;
  settings.mtc_period = config.mtc_freq;
  settings.tsc_ctc_ratio_n = config.cpuid_0x15_ebx;
  settings.tsc_ctc_ratio_d = config.cpuid_0x15_eax;
  settings.max_non_turbo_ratio = config.nom_freq;
  settings.filters = filters_of(config.addr_filter);

  contents.sideband.finish();
  contents.queues.add(0, {.size = contents.bytes.file().size(), .reference = tsc_reference});
  contents.queues.lay_out(settings);
  const auto first = PsbIndex(contents.queues, contents.queues.all().front()).from(0);
  if (first && first->tsc != 0) settings.properties |= iptng_perf_is_timed | iptng_perf_has_tsc;
  return settings;
}

std::vector<Mapping> mappings_of(std::span<const RawInput::Section> sections, Binaries& binaries) {
  std::vector<Mapping> mappings;
  for (const auto& [path, offset, size, address] : sections) {
    const uint64_t end = address + std::min(size, ~address);
    if (end != address) {
      mappings.push_back({address, end, offset, &binaries.intern(Binary::Kind::listed, path)});
    }
  }
  binaries.finish();
  return mappings;
}

}  // namespace

PerfInput PerfInput::open(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return {File::open(path, file_magic)};
  if (!std::filesystem::exists(path + "/data", ignored)) {
    throw Failure("it is a directory, but not a recording: it has no file named data");
  }
  return {File::open(path + "/data", file_magic), path};
}

Recording::Recording(PerfInput input, const CodeFolders& folders)
    : is_raw(false),
      contents(std::move(input.file)),
      settings(read_perf_data(contents, input.folder)),
      binaries(
          contents.features, folders,
          {input.folder, modification_time(contents.bytes.file()), has(iptng_perf_has_kernel)}),
      timeline(contents, settings, binaries) {
  const bool has_switches = settings.switch_mode == SwitchMode::tracepoint ||
                            settings.switch_mode == SwitchMode::cpu_wide;
  if (has_switches && has(iptng_perf_is_timed) && has(iptng_perf_is_per_cpu) &&
      has(iptng_perf_has_kernel) && settings.mode != iptng_perf_sample_mode) {
    switch_to_ = binaries.find_kernel_symbol("__switch_to").value_or(0);
  }
}

Recording::Recording(RawInput input)
    : is_raw(true),
      sections(std::move(input.sections)),
      contents(std::move(input.file)),
      settings(read_raw_trace(contents, input.config)),
      binaries(contents.features, {}),
      timeline(mappings_of(sections, binaries)) {}

uint64_t Recording::trace_size() const {
  uint64_t size = 0;
  for (const Queue& queue : queues()) size += queue.trace_size;
  return size;
}

bool Recording::is_filtered_out(const Space& space, uint64_t address) const {
  if (is_raw || address >= kernel_start)
    return perf::is_filtered_out(settings.filters, {}, address);
  const Mapping* const mapping = timeline.find(space, address);
  return mapping != nullptr && perf::is_filtered_out(settings.filters, mapping->binary->name,
                                                     address - mapping->start + mapping->offset);
}

}  // namespace iptng::recording
