// iptng export.
#include <fmt/compile.h>

#include <algorithm>
#include <utility>

#include "common/output.hpp"
#include "iptng/calls/writer.hpp"
#include "iptng/json.hpp"
#include "iptng/output_file.hpp"

namespace iptng::tools::calls {
namespace {

// The Trace Event format. Each call is a begin and an end event, since viewers cannot tell how
// events with a duration nest if they start and end together.
class EventWriter : public Writer {
 public:
  EventWriter(Output& output, TimeUnit unit) : output_(output), unit_(unit) {}

  void start_thread(const Thread& thread) override {
    // Viewers take no negative ids.
    const int32_t pid = std::max(thread.pid, 0);
    ids_ = fmt::format(R"(,"pid":{},"tid":{})", pid, std::max(thread.tid, 0));
    const std::string name = json_string(thread.name.empty() ? "unknown" : thread.name);
    const auto describe = [&](std::string_view what) {
      start_event();
      output_.print(R"({{"ph":"M","name":"{}"{},"args":{{"name":{}}}}})", what, ids_, name);
    };
    if (thread.pid == thread.tid) describe("process_name");
    describe("thread_name");
  }

  void write(const Call& call) override {
    end_calls(call.depth);
    const std::string& name = names_[call.name];
    write_event('B', name, call.start);
    open_.emplace_back(&name, call.start + call.duration);
  }

  void end_thread() override { end_calls(0); }

  void finish() {
    constexpr std::array clocks = {"nanoseconds", "TSC ticks, shown as nanoseconds",
                                   "instructions, shown as microseconds"};
    if (is_first_) output_.write(opening);
    output_.print("\n],\"displayTimeUnit\":\"ns\",\"otherData\":{{\"clock\":\"{}\"}}}}\n",
                  clocks[static_cast<size_t>(unit_)]);
  }

 private:
  static constexpr std::string_view opening = "{\"traceEvents\":[\n";

  void start_event() { output_.write(std::exchange(is_first_, false) ? opening : ",\n"); }

  void end_calls(size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) {
      write_event('E', *open_.back().first, open_.back().second);
    }
  }

  void write_event(char phase, std::string_view name, uint64_t time) {
    std::array<char, 64> text{};
    char* const end =
        unit_ == TimeUnit::instructions
            ? fmt::format_to(text.data(), FMT_COMPILE(R"({{"ph":"{}","ts":{},"name":)"), phase,
                             time)
            : fmt::format_to(text.data(), FMT_COMPILE(R"({{"ph":"{}","ts":{}.{:03},"name":)"),
                             phase, time / 1000, time % 1000);
    start_event();
    output_.write({text.data(), end});
    output_.write(name);
    output_.write(ids_);
    output_.write("}");
  }

  Output& output_;
  TimeUnit unit_;
  bool is_first_ = true;
  Spellings names_{json_string};
  std::string ids_;
  std::vector<std::pair<const std::string*, uint64_t>> open_;  // Names and ends.
};

// A line for each stack: its frames between semicolons, and the time spent in the last one itself.
class FoldedWriter : public Writer {
 public:
  explicit FoldedWriter(Output& output) : output_(output) {}

  void start_thread(const Thread& thread) override {
    path_ = thread.name.empty() ? "unknown" : frame_name(thread.name);
  }

  void write(const Call& call) override {
    if (call.depth >= max_frames) return;
    end_calls(call.depth);
    if (!open_.empty()) open_.back().own_time -= std::min(call.duration, open_.back().own_time);
    open_.push_back({path_.size(), call.duration});
    path_.append(";").append(names_[call.name]);
  }

  void end_thread() override { end_calls(0); }

 private:
  // The output grows with the square of the depth. Deeper calls count as part of their callers.
  static constexpr uint32_t max_frames = 4096;

  struct Frame {
    size_t start;  // In the path.
    uint64_t own_time;
  };

  static std::string frame_name(std::string_view name) {
    std::string text = printable(valid_utf8(name));
    std::ranges::replace(text, ';', ':');
    return text;
  }

  void end_calls(size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) {
      if (open_.back().own_time != 0) {
        output_.write(path_);
        output_.end_line(put_formatted(output_.begin_line(), " {}", open_.back().own_time));
      }
      path_.resize(open_.back().start);
    }
  }

  Output& output_;
  Spellings names_{frame_name};
  std::string path_;
  std::vector<Frame> open_;
};

}  // namespace

int export_calls(const Program& program, const ExportSettings& settings) {
  Threads threads(program, settings);
  refuse_to_overwrite(settings.output, settings.input.path());
  if (settings.output != "-" && std::freopen(settings.output.c_str(), "w", stdout) == nullptr) {
    fail_with_errno("write", settings.output);
  }
  Output output;
  bool has_calls = false;
  if (settings.format == ExportSettings::Format::folded) {
    FoldedWriter writer(output);
    has_calls = write_calls(program, settings, threads, Merging::by_thread_name, writer);
  } else {
    EventWriter writer(output, threads.unit());
    has_calls = write_calls(program, settings, threads, Merging::none, writer);
    writer.finish();
  }
  output.flush();
  return threads.finish(has_calls);
}

}  // namespace iptng::tools::calls
