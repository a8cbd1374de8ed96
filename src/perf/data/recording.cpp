#include "perf/data/recording.hpp"

#include <cstdlib>
#include <filesystem>

#include "perf/data/container.hpp"

namespace iptng::perf {
namespace {

Settings read_settings(Contents& contents, const std::string& folder) {
  read_container(contents, folder);
  return {contents.auxtrace_info, contents.events, contents.features, contents.damage};
}

SearchPaths search_paths(const iptng_perf_options& options, const std::string& folder) {
  const auto text = [](const char* path) { return std::string(path != nullptr ? path : ""); };
  SearchPaths paths{text(options.symfs), text(options.buildid_dir), folder};
  const std::string home = paths.symfs.empty() ? text(std::getenv("HOME")) : paths.symfs;
  if (paths.cache.empty() && !home.empty()) paths.cache = home + "/.debug";
  while (paths.symfs.ends_with('/')) paths.symfs.pop_back();
  return paths;
}

}  // namespace

Input Input::open(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return {File::open(path)};
  if (!std::filesystem::exists(path + "/data", ignored)) {
    throw Failure("it is a directory, but not a recording: it has no file named data");
  }
  return {File::open(path + "/data"), path};
}

Recording::Recording(Input input, const iptng_perf_options& options)
    : contents(std::move(input.file)),
      settings(read_settings(contents, input.folder)),
      binaries(contents.features, search_paths(options, input.folder)),
      flags(options.flags),
      period_type(options.period_type) {
  contents.queues.lay_out(settings);
  if (contents.queues.all().empty()) contents.damage.note("the Intel PT event recorded no trace");
  survey();
  describe(options);
}

// Replays the sideband once, to list the binaries and to meet any limit before a decoder does.
void Recording::survey() {
  Machine::Observer none;
  Machine machine = start_machine(none);
  uint64_t count = 0;
  try {
    for (Sideband::Cursor records(contents.sideband); const Entry* entry = records.next();
         ++count) {
      machine.apply(*entry);
    }
    if (!binaries.kcore().empty()) binaries.kernel();
  } catch (const Damaged& excess) {
    contents.sideband.cut(count);
    contents.damage.note(excess.what() + (" at record " + std::to_string(count)) +
                         " in order of time; later threads and mappings are ignored");
  }
  for (Queue& queue : contents.queues.all())
    queue.pid = machine.thread(-1, queue.tid)->process->pid;
}

void Recording::describe(const iptng_perf_options& options) {
  info.properties = settings.properties | contents.properties;
  if (has_option(iptng_perf_timeless)) info.properties &= ~uint32_t{iptng_perf_is_timed};
  info.mode = settings.mode;
  info.switch_mode = static_cast<uint32_t>(settings.switch_mode);
  info.mtc_period = settings.mtc_period;
  info.tsc_ctc_ratio_n = settings.tsc_ctc_ratio_n;
  info.tsc_ctc_ratio_d = settings.tsc_ctc_ratio_d;
  info.max_non_turbo_ratio = settings.max_non_turbo_ratio;
  info.event_count = static_cast<uint32_t>(contents.events.all().size());
  info.queue_count = static_cast<uint32_t>(contents.queues.all().size());
  info.binary_count = static_cast<uint32_t>(binaries.size());
  for (const Queue& queue : contents.queues.all()) info.trace_size += queue.trace_size;
  info.period = options.period;
  if (period_type == iptng_period_ticks && has_option(iptng_perf_period_in_ns)) {
    info.period = std::max<uint64_t>(settings.clock.ticks_in(options.period), 1);
  }
  info.pt_event = settings.event;
  info.cpuid = contents.features.cpuid.c_str();
  info.filter = settings.filter_text.c_str();
  info.kallsyms = binaries.kallsyms().c_str();
  for (const std::string& note : contents.damage.notes()) damage_texts_.push_back(note.c_str());
  damage_texts_.push_back(nullptr);
  info.damage = damage_texts_.data();
}

}  // namespace iptng::perf
