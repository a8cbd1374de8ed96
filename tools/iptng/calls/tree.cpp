// iptng calls.
#include <fmt/compile.h>

#include <utility>

#include "analysis/calls/words.hpp"
#include "analysis/text.hpp"
#include "common/output.hpp"
#include "iptng/calls/settings.hpp"

namespace iptng::tools::calls {
namespace {

constexpr size_t name_width = 60;
constexpr uint32_t max_indent = 1000;  // Deeper calls show their depth as a number.

// After a space, and right-aligned. It is several times as fast as a format with a width.
char* put_number(char* at, uint64_t number, size_t width) {
  const fmt::format_int digits(number);
  std::memset(at, ' ', 16);
  return put(at + 1 + width - std::min(width, digits.size()), {digits.data(), digits.size()});
}

// Right-aligned in 10 columns or more, and followed by the unit.
char* put_duration(char* at, uint64_t duration, TimeUnit unit) {
  if (unit == TimeUnit::instructions) return put(put_number(at, duration, 10), " insns");
  if (unit == TimeUnit::ticks) return put(put_number(at, duration, 10), " ticks");
  if (duration < 1000) return put(put_number(at, duration, 10), " ns");

  std::span<const std::string_view> units;
  static constexpr std::array<std::string_view, 3> all_units = {" us", " ms", " s"};
  for (units = all_units; duration >= 1'000'000 && units.size() > 1; units = units.subspan(1)) {
    duration /= 1000;
  }
  char* const point = put_number(at, duration / 1000, 6);
  at = fmt::format_to(point, FMT_COMPILE("{}"), 1000 + duration % 1000);
  *point = '.';
  return put(at, units[0]);
}

class TreeWriter : public Writer {
 public:
  TreeWriter(Output& output, TimeUnit unit, const TreeSettings& settings)
      : output_(output),
        unit_(unit),
        shows_counts_(settings.merge),
        shows_starts_(settings.shows_starts) {}

  void start_thread(const Thread& thread) override {
    if (!std::exchange(is_first_, false)) output_.write("\n");
    output_.write(heading_of(thread, shows_counts_));
    output_.write(unit_ == TimeUnit::instructions ? ", durations in instructions\n" : "\n");
  }

  void write(const Call& call) override {
    const std::string& name = names_[call.name];
    const size_t indent = 2 * size_t{std::min(call.depth, max_indent) + 1};
    if (shows_starts_) output_.print("{:>16}", start_text(call.start, unit_));
    output_.write(std::string_view(spaces_).substr(0, indent));
    if (call.depth > max_indent) output_.print("[{}] ", call.depth);
    output_.write(name);

    char* at = output_.begin_line();
    at = pad(at, at + name_width - std::min(indent + name.size(), name_width));
    at = put_duration(at, call.duration, unit_);
    if (shows_counts_)
      at = put_if(put(put_number(at, call.count, 8), " call"), call.count != 1, "s");
    output_.end_line(at);
  }

 private:
  Output& output_;
  TimeUnit unit_;
  bool shows_counts_;
  bool shows_starts_;
  bool is_first_ = true;
  Spellings names_{analysis::printable};
  std::string spaces_ = std::string(2 * size_t{max_indent + 1}, ' ');
};

class JsonTreeWriter : public Writer {
 public:
  JsonTreeWriter(Output& output, TimeUnit unit, bool is_sum)
      : output_(output), unit_(unit), is_sum_(is_sum) {}

  void start_thread(const Thread& thread) override { start_ = '{' + json_members(thread) + ','; }

  void write(const Call& call) override {
    output_.write(start_);
    output_.write(names_[call.name]);
    char* at = fmt::format_to(output_.begin_line(),
                              FMT_COMPILE(R"(,"depth":{},"duration":{},"unit":"{}",)"), call.depth,
                              call.duration, unit_name(unit_));
    at = is_sum_ ? fmt::format_to(at, FMT_COMPILE(R"("calls":{}}})"), call.count)
                 : fmt::format_to(at, FMT_COMPILE(R"("start":{},"whole":{}}})"), call.start,
                                  call.is_whole);
    output_.end_line(at);
  }

 private:
  Output& output_;
  TimeUnit unit_;
  bool is_sum_;
  std::string start_;
  Spellings names_{[](std::string_view name) { return json_members(name); }};
};

}  // namespace

int print_tree(const Program& program, const TreeSettings& settings) {
  return write_calls(program, settings, settings.merge ? Merging::by_thread : Merging::none,
                     [&](Output& output, TimeUnit unit) -> std::unique_ptr<Writer> {
                       if (settings.json)
                         return std::make_unique<JsonTreeWriter>(output, unit, settings.merge);
                       return std::make_unique<TreeWriter>(output, unit, settings);
                     });
}

}  // namespace iptng::tools::calls
