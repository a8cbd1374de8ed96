#include "iptng/calls/latency_report.hpp"

#include <fmt/format.h>

#include "analysis/calls/words.hpp"
#include "analysis/text.hpp"

namespace iptng::tools::calls {
namespace {

using analysis::counted;
using analysis::printable;
using analysis::with_commas;

struct Statistic {
  std::string_view heading;
  std::string_view key;
  unsigned percent;

  [[nodiscard]] uint64_t of(const SelectedCalls& calls) const {
    return calls.duration_at(percent == 0 ? 0 : rank_of_percentile(calls.whole_count(), percent));
  }
};
constexpr std::array<Statistic, 5> statistics = {{{"minimum", "min", 0},
                                                  {"median", "median", 50},
                                                  {"90%", "p90", 90},
                                                  {"99%", "p99", 99},
                                                  {"maximum", "max", 100}}};

struct Bar {
  uint64_t least;
  uint64_t most;
  uint64_t calls;
};

// One for each power of two, from the shortest call to the longest.
std::vector<Bar> histogram_of(const SelectedCalls& calls) {
  std::vector<Bar> bars;
  for (uint64_t most = 0; const uint64_t count : calls.counts_by_width()) {
    if (count != 0 || !bars.empty()) bars.push_back({most - most / 2, most, count});
    most = 2 * most + 1;
  }
  while (!bars.empty() && bars.back().calls == 0) bars.pop_back();
  return bars;
}

template <class Items, class Format>
std::string joined(const Items& items, std::string_view between, Format format) {
  std::string text;
  for (std::string_view separator; const auto& item : items) {
    text.append(std::exchange(separator, between)).append(format(item));
  }
  return text;
}

// The function that was called is named only if the cause lies in it.
std::string path_text(std::span<const Name> path) {
  constexpr size_t first = 2;
  constexpr size_t last = 5;
  const auto join = [](std::span<const Name> names) {
    return joined(names, " > ", [](Name name) { return printable(*name); });
  };
  if (path.size() > 1) path = path.subspan(1);
  if (path.size() <= first + last + 1) return join(path);
  return join(path.first(first)) + " > ... > " + join(path.last(last));
}

std::string times_text(uint64_t count) {
  return count == 1 ? "once" : with_commas(count) + " times";
}

class Text {
 public:
  explicit Text(const LatencyReport& report) : report_(report), calls_(report.calls) {}

  std::string whole() {
    add_heading();
    if (calls_.whole_count() != 0) {
      add_statistics();
      add_histogram();
    }
    add_calls("The slowest:", SelectedCalls::Among::whole);
    add_calls("Not counted above, because their trace ends before they return. They took at least:",
              SelectedCalls::Among::cut);
    if (report_.explanation) add_explanation(*report_.explanation);
    return std::move(text_);
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }
  [[nodiscard]] std::string time(uint64_t duration) const {
    return duration_text(duration, report_.unit);
  }

  void add_heading() {
    constexpr size_t max_names = 5;
    std::vector<Name> names = calls_.names();
    const size_t others = names.size() - std::min(names.size(), max_names);
    names.resize(names.size() - others);
    add("{}{}: {}", joined(names, ", ", [](Name name) { return printable(*name); }),
        others != 0 ? fmt::format(" and {} more", others) : "", counted(calls_.count(), "call"));
    if (calls_.nested_count() != 0)
      add(", with {} more inside them", with_commas(calls_.nested_count()));
    if (calls_.unstarted_count() != 0)
      add(", besides {} whose start is not in the trace", with_commas(calls_.unstarted_count()));
    add("\n");
  }

  void add_statistics() {
    add("\n{}\n", joined(statistics, "", [](const Statistic& each) {
          return fmt::format(" {:>14}", each.heading);
        }));
    add("{}\n", joined(statistics, "", [&](const Statistic& each) {
          return fmt::format(" {:>14}", time(each.of(calls_)));
        }));
  }

  void add_histogram() {
    constexpr uint64_t width = 40;
    const std::vector<Bar> bars = histogram_of(calls_);
    const uint64_t highest = std::ranges::max(bars, {}, &Bar::calls).calls;
    add("\n");
    for (const auto& [least, most, count] : bars) {
      add(" {:>14} to {:<14} {:>10}{}{}\n", time(least), time(most), with_commas(count),
          count != 0 ? "  " : "", std::string((count * width + highest - 1) / highest, '#'));
    }
  }

  void add_calls(std::string_view heading, SelectedCalls::Among among) {
    const std::vector<TimedCall> slowest = calls_.slowest(report_.listed, among);
    if (slowest.empty()) return;
    add("\n{}\n {:>14} {:>14} {:>20}  thread\n", heading, "call", "duration", "start");
    const std::vector<uint64_t> numbers = calls_.numbers_of(slowest);
    for (auto number = numbers.begin(); const TimedCall& call : slowest) {
      add(" {:>14} {:>14} {:>20}  {}\n", *number++, time(call.duration),
          start_text(call.start, report_.unit), heading_of(calls_.thread_of(call.id), false));
    }
  }

  void add_explanation(const Explanation& explanation) {
    constexpr size_t max_causes = 8;
    const auto& [slow, typical, causes] = explanation;
    add("\nCall {} took {}{}", calls_.number_of(slow), slow.is_cut ? "at least " : "",
        time(slow.duration));
    if (!typical) return add(", and there is no other whole call to compare it with.\n");
    add(", and call {}, a typical one, {}.\n", calls_.number_of(*typical), time(typical->duration));
    if (slow.duration <= typical->duration) return add("So it was not slow.\n");

    const uint64_t extra = slow.duration - typical->duration;
    uint64_t explained = 0;
    for (size_t index = 0; index < std::min(causes.size(), max_causes); ++index) {
      const Cause& cause = causes[index];
      if (index != 0 && cause.extra < (extra + 49) / 50) break;
      add("  {}{}: {}{}.\n", time(cause.extra),
          index != 0 ? ""
                     : (cause.extra > extra ? ", and so all of the extra " : " of the extra ") +
                           time(extra),
          path_text(cause.path), reason(cause));
      explained += cause.extra;
    }
    if (explained > extra + extra / 10)
      add("  That is more than the difference, since it saved time elsewhere.\n");
    if (explained < extra - extra / 10)
      add("  The other {} are spread over many paths.\n", time(extra - explained));
  }

  [[nodiscard]] std::string reason(const Cause& cause) const {
    using enum Cause::Kind;
    const uint64_t all = calls_.whole_count();
    const std::string rarity = fmt::format("which {} of {} never reach",
                                           with_commas(all - cause.reach), counted(all, "call"));
    const std::string against =
        cause.typical.duration == 0 && cause.reach < all
            ? rarity
            : fmt::format("{} against {}", time(cause.slow.duration), time(cause.typical.duration));
    const std::string mostly =
        cause.mostly != nullptr ? "; most of that is in " + printable(*cause.mostly) : "";
    switch (cause.kind) {
      case only_this_time:
        return ", " + rarity +
               (cause.slow.count > 1 ? ", and which ran " + times_text(cause.slow.count) : "") +
               mostly;
      case more_often:
        return fmt::format(", which ran {} against {}{}", times_text(cause.slow.count),
                           times_text(cause.typical.count), mostly);
      case slower_itself: return ", slower in its own code: " + against;
      case slower_within: return ", slower in many of its callees: " + against + mostly;
      case off_cpu: return ", waiting off the CPU, " + against;
      case in_kernel: return ", in the kernel or waiting there, " + against;
    }
    return {};
  }

  const LatencyReport& report_;
  const SelectedCalls& calls_;
  std::string text_;
};

// Objects, with commas between them.
std::string calls_json(const SelectedCalls& calls, const std::vector<TimedCall>& listed) {
  const std::vector<uint64_t> numbers = calls.numbers_of(listed);
  return joined(listed, ",\n  ", [&, number = numbers.begin()](const TimedCall& call) mutable {
    return fmt::format(R"({{"call":{},"start":{},"duration":{},{}}})", *number++, call.start,
                       call.duration, json_members(calls.thread_of(call.id)));
  });
}

std::string names_json(std::span<const Name> names) {
  return '[' + joined(names, ",", [](Name name) { return analysis::json_string(*name); }) + ']';
}

std::string cause_json(const Cause& cause) {
  constexpr std::array<std::string_view, 6> kinds = {
      "only_this_time", "more_often", "slower_itself", "slower_within", "off_cpu", "in_kernel"};
  const auto sum = [](const Cause::Sum& each) {
    return fmt::format(R"({{"duration":{},"calls":{}}})", each.duration, each.count);
  };
  return fmt::format(
      R"({{"kind":"{}","extra":{},"path":{},"slow":{},"typical":{},"reached_by":{}}})",
      kinds[static_cast<size_t>(cause.kind)], cause.extra, names_json(cause.path), sum(cause.slow),
      sum(cause.typical), cause.reach);
}

}  // namespace

std::string LatencyReport::text() const { return calls.count() != 0 ? Text(*this).whole() : ""; }

std::string LatencyReport::json() const {
  const auto list = [&](SelectedCalls::Among among) {
    return calls_json(calls, calls.slowest(listed, among));
  };
  std::string text =
      fmt::format(R"({{"functions":{},"unit":"{}","calls":{},"whole_calls":{})",
                  names_json(calls.names()), unit_name(unit), calls.count(), calls.whole_count());
  for (const Statistic& each : statistics) {
    text += fmt::format(R"(,"{}":{})", each.key,
                        calls.whole_count() != 0 ? std::to_string(each.of(calls)) : "null");
  }
  text += fmt::format(
      ",\n \"histogram\":[{}]", joined(histogram_of(calls), ",", [](const Bar& bar) {
        return fmt::format(R"({{"from":{},"to":{},"calls":{}}})", bar.least, bar.most, bar.calls);
      }));
  text += fmt::format(",\n \"slowest\":[{}],\n \"unfinished\":[{}]",
                      list(SelectedCalls::Among::whole), list(SelectedCalls::Among::cut));
  if (explanation) {
    text += fmt::format(",\n \"explanation\":{{\"slow\":{},\"typical\":{},\"causes\":[\n  {}]}}",
                        calls_json(calls, {explanation->slow}),
                        explanation->typical ? calls_json(calls, {*explanation->typical}) : "null",
                        joined(explanation->causes, ",\n  ", cause_json));
  }
  return text + "}\n";
}

std::string ranking_text(std::span<const Ranking::Row> rows, TimeUnit unit) {
  constexpr std::string_view layout = "{:>14} {:>10} {:>12} {:>14} {:>14}  {}\n";
  if (rows.empty()) return "No function has calls that are far slower than its usual ones.\n";
  std::string text =
      fmt::format(layout, "outliers' cost", "outliers", "calls", "median", "maximum", "function");
  for (const Ranking::Row& row : rows) {
    text += fmt::format(layout, duration_text(row.cost, unit), with_commas(row.outliers),
                        with_commas(row.calls), duration_text(row.median, unit),
                        duration_text(row.maximum, unit), printable(*row.name));
  }
  return text;
}

std::string ranking_json(std::span<const Ranking::Row> rows, TimeUnit unit) {
  return fmt::format("{{\"unit\":\"{}\",\"rows\":[\n {}]}}\n", unit_name(unit),
                     joined(rows, ",\n ", [](const Ranking::Row& row) {
                       return fmt::format(
                           R"({{{},"cost":{},"outliers":{},"calls":{},"median":{},"max":{}}})",
                           json_members(*row.name), row.cost, row.outliers, row.calls, row.median,
                           row.maximum);
                     }));
}

}  // namespace iptng::tools::calls
