#include "iptng/calls/writer.hpp"

#include <deque>
#include <utility>

#include "iptng/calls/path_tree.hpp"
#include "iptng/calls/selection.hpp"
#include "iptng/calls/timeline.hpp"

namespace iptng::tools::calls {
namespace {

// Writes what `replay` passes to its argument. Returns whether that was anything.
template <class Replay>
bool write_thread(const Settings& settings, const Thread& thread, Writer& writer,
                  const Replay& replay) {
  bool has_calls = false;
  replay(at_least(settings.min_duration, [&](const Call& call) {
    if (!std::exchange(has_calls, true)) writer.start_thread(thread);
    writer.write(call);
  }));
  if (has_calls) writer.end_thread();
  return has_calls;
}

bool write_each(const Settings& settings, Threads& threads, Writer& writer) {
  Spool spool;
  std::deque<Timeline> timelines;
  threads.follow(
      [&](const Thread& thread) -> CallLog& { return timelines.emplace_back(thread, spool); });

  Selection selection(settings);
  bool has_calls = false;
  for (Timeline& timeline : timelines) {
    has_calls |= write_thread(settings, timeline.thread(), writer, [&](Visit visit) {
      timeline.replay(selection.apply(std::move(visit)));
    });
  }
  return has_calls;
}

bool write_merged(const Program& program, const Settings& settings, Threads& threads, bool by_name,
                  Writer& writer) {
  Selection selection(settings);
  PathBudget for_stretches;
  PathBudget for_sums;
  std::deque<PathLog> logs;
  std::map<std::tuple<int32_t, int32_t, std::string>, PathTree> sums;

  threads.follow([&](const Thread& thread) -> CallLog& {
    return logs.emplace_back(for_stretches, [&](const PathTree& stretch) {
      const std::tuple key(by_name ? -1 : thread.pid, by_name ? -1 : thread.tid, thread.name);
      PathTree& sum = sums.try_emplace(key, for_sums).first->second;
      stretch.replay(selection.apply([&](const Call& call) { sum.add(call); }));
    });
  });
  if (for_stretches.ran_out || for_sums.ran_out) {
    program.warn(fmt::format(
        "there are more than {} different stacks; later ones count as part of their callers",
        PathBudget::max_paths));
  }

  bool has_calls = false;
  for (const auto& [key, sum] : sums) {
    const auto& [pid, tid, name] = key;
    has_calls |= write_thread(settings, Thread{pid, tid, name}, writer,
                              [&tree = sum](const Visit& visit) { tree.replay(visit); });
  }
  return has_calls;
}

}  // namespace

bool write_calls(const Program& program, const Settings& settings, Threads& threads,
                 Merging merging, Writer& writer) {
  if (merging == Merging::none) return write_each(settings, threads, writer);
  return write_merged(program, settings, threads, merging == Merging::by_thread_name, writer);
}

}  // namespace iptng::tools::calls
