// iptng calls.
#include <fmt/format.h>

#include <utility>

#include "common/output.hpp"
#include "iptng/calls/writer.hpp"

namespace iptng::tools::calls {
namespace {

constexpr size_t name_width = 60;
constexpr uint32_t max_indent = 1000;  // Deeper calls show their depth as a number.

// Right-aligned in 10 columns or more, and followed by the unit.
char* put_duration(char* at, uint64_t duration, TimeUnit unit) {
  if (unit == TimeUnit::instructions) return put_formatted(at, " {:10} insns", duration);
  if (unit == TimeUnit::ticks) return put_formatted(at, " {:10} ticks", duration);
  if (duration < 1000) return put_formatted(at, " {:10} ns", duration);

  std::span<const std::string_view> units;
  static constexpr std::array<std::string_view, 3> all_units = {"us", "ms", "s"};
  for (units = all_units; duration >= 1'000'000 && units.size() > 1; units = units.subspan(1)) {
    duration /= 1000;
  }
  return put_formatted(at, " {:6}.{:03} {}", duration / 1000, duration % 1000, units[0]);
}

class TreeWriter : public Writer {
 public:
  TreeWriter(Output& output, TimeUnit unit, bool shows_counts)
      : output_(output), unit_(unit), shows_counts_(shows_counts) {}

  void start_thread(const Thread& thread) override {
    if (!std::exchange(is_first_, false)) output_.write("\n");
    if (thread.tid == -1) {
      output_.write("unknown thread");
    } else {
      output_.print("{} (pid {}, tid {})", printable(thread.name), thread.pid, thread.tid);
    }
    output_.write(unit_ == TimeUnit::instructions ? ", durations in instructions\n" : "\n");
  }

  void write(const Call& call) override {
    const std::string& name = names_[call.name];
    const size_t indent = 2 * size_t{std::min(call.depth, max_indent) + 1};
    output_.write(std::string_view(spaces_).substr(0, indent));
    if (call.depth > max_indent) output_.print("[{}] ", call.depth);
    output_.write(name);

    char* at = output_.begin_line();
    at = pad(at, at + name_width - std::min(indent + name.size(), name_width));
    at = put_duration(at, call.duration, unit_);
    if (shows_counts_) {
      at = put_formatted(at, " {:8} call{}", call.count, call.count == 1 ? "" : "s");
    }
    output_.end_line(at);
  }

 private:
  Output& output_;
  TimeUnit unit_;
  bool shows_counts_;
  bool is_first_ = true;
  Spellings names_{printable};
  std::string spaces_ = std::string(2 * size_t{max_indent + 1}, ' ');
};

}  // namespace

int print_tree(const Program& program, const TreeSettings& settings) {
  Threads threads(program, settings);
  Output output;
  TreeWriter writer(output, threads.unit(), settings.merge);
  const Merging merging = settings.merge ? Merging::by_thread : Merging::none;
  const bool has_calls = write_calls(program, settings, threads, merging, writer);
  output.flush();
  return threads.finish(has_calls);
}

}  // namespace iptng::tools::calls
