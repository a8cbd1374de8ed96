// iptng export.
#include <fmt/compile.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/text.hpp"
#include "common/output.hpp"
#include "iptng/calls/settings.hpp"
#include "iptng/calls/viewer.hpp"

namespace iptng::tools::calls {
namespace {

using analysis::json_string;

// The Trace Event format. Each call is a begin and an end event, since viewers cannot tell how
// events with a duration nest if they start and end together.
class EventWriter : public Writer {
 public:
  EventWriter(Output& output, TimeUnit unit) : output_(output), unit_(unit) {}

  void start_thread(const Thread& thread) override {
    const auto [pid, tid] = viewer_ids_.of(thread);
    ids_ = fmt::format(R"(,"pid":{},"tid":{})", pid, tid);
    const auto describe = [&](std::string_view what, const std::string& text) {
      start_event();
      output_.print(R"({{"ph":"M","name":"{}"{},"args":{{"name":{}}}}})", what, ids_,
                    json_string(text));
    };
    if (names_process(thread)) describe("process_name", process_title(thread));
    describe("thread_name", thread_title(thread));
    names_.emplace([this](std::string_view function) {
      return fmt::format(R"(,"name":{}{}}})", json_string(function), ids_);
    });
  }

  void write(const Call& call) override {
    end_calls(call.depth);
    const std::string& name = (*names_)[call.name];
    write_event('B', name, call.start);
    open_.emplace_back(&name, call.start + call.duration);
  }

  void end_thread() override { end_calls(0); }

  void finish() override {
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

  // The thread's name has come before, so it is never the first event.
  void write_event(char phase, std::string_view rest, uint64_t time) {
    char* at = put(output_.begin_line(), ",\n{\"ph\":\"");
    *at++ = phase;
    at = put(at, R"(","ts":)");
    if (unit_ == TimeUnit::instructions) {
      at = fmt::format_to(at, FMT_COMPILE("{}"), time);
    } else {
      at = put_microseconds(at, time);
    }
    output_.end_part(at);
    output_.write(rest);
  }

  // Only the last six digits change from one event to the next, as a rule.
  char* put_microseconds(char* at, uint64_t nanoseconds) {
    if (nanoseconds < 1'000'000) {
      return put_formatted(at, "{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
    }
    if (nanoseconds - millisecond_ >= 1'000'000 || millisecond_size_ == 0) {
      millisecond_ = nanoseconds - nanoseconds % 1'000'000;
      millisecond_size_ = put_formatted(millisecond_text_.data(), "{}", nanoseconds / 1'000'000) -
                          millisecond_text_.data();
    }
    const auto rest = static_cast<uint32_t>(nanoseconds - millisecond_);
    std::memcpy(at, millisecond_text_.data(), millisecond_text_.size());
    at += millisecond_size_;
    std::memcpy(at, decimal_triples[rest / 1000].data(), 4);
    std::memcpy(at + 4, decimal_triples[rest % 1000].data(), 4);
    return at + 7;
  }

  Output& output_;
  TimeUnit unit_;
  bool is_first_ = true;
  uint64_t millisecond_ = 0;  // The last that was written, in nanoseconds.
  std::array<char, 16> millisecond_text_{};
  ptrdiff_t millisecond_size_ = 0;
  ViewerIds viewer_ids_;
  std::string ids_;
  std::optional<Spellings> names_;  // Each is all that follows the time in an event.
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
    std::string text = analysis::printable(analysis::valid_utf8(name));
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
  if (settings.format == ExportSettings::Format::folded) {
    return write_calls(program, settings, Merging::by_thread_name, [](Output& output, TimeUnit) {
      return std::make_unique<FoldedWriter>(output);
    });
  }
  if (settings.format == ExportSettings::Format::perfetto) {
    if (settings.output == "-" && isatty(STDOUT_FILENO) != 0)
      fail("this format is not text; name a file with -o");
    return write_calls(program, settings, Merging::timeline, make_perfetto_writer);
  }
  return write_calls(program, settings, Merging::timeline, [](Output& output, TimeUnit unit) {
    return std::make_unique<EventWriter>(output, unit);
  });
}

}  // namespace iptng::tools::calls
