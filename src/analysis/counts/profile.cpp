// A profile as a table or as JSON, and the list of edges.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/calls/inlining.hpp"
#include "analysis/counts/costs.hpp"
#include "analysis/text.hpp"

namespace iptng::analysis::counts {
namespace {

std::string table(std::span<const Row> rows, const Cost& total, Grouping by) {
  constexpr std::string_view first_heading = "instructions";
  constexpr std::string_view calls_heading = "calls";
  const size_t first_width =
      std::max(first_heading.size(), std::to_string(total.instructions).size());
  const size_t calls_width = std::max(calls_heading.size(), std::to_string(total.calls).size());

  std::string text;
  const auto print = [&](const auto& instructions, std::string_view share, const auto& calls,
                         std::string_view name) {
    fmt::format_to(std::back_inserter(text), "{:>{}}  {:>7}  {:>{}}  {}\n", instructions,
                   first_width, share, calls, calls_width, printable(name));
  };
  const auto print_cost = [&](const Cost& cost, std::string_view name) {
    const double share = static_cast<double>(cost.instructions) /
                         static_cast<double>(std::max<uint64_t>(total.instructions, 1));
    // Most rows have next to none, and are not worth the time that rounding takes.
    print(cost.instructions, share < 4e-5 ? "0.00%" : fmt::format("{:.2f}%", 100 * share),
          cost.calls, name);
  };

  print(first_heading, "share", calls_heading, name_of(by));
  for (const auto& [subject, cost] : rows) {
    print_cost(cost, subject.text());
  }
  print_cost(total, "total");
  return text;
}

std::string json(std::span<const Row> rows, const Cost& total, Grouping by) {
  std::string text = fmt::format(R"({{"by": "{}", "instructions": {}, "calls": {}, "rows": [)",
                                 name_of(by), total.instructions, total.calls);
  for (std::string_view separator = "\n"; const auto& [subject, cost] : rows) {
    text += std::exchange(separator, ",\n");
    text += "  {" + subject.json_members();
    text += fmt::format(R"(, "instructions": {}, "calls": {}}})", cost.instructions, cost.calls);
  }
  return text + "\n]}\n";
}

std::string report(std::vector<Row> rows, Grouping by, decltype(table) print) {
  Cost total;
  for (const Row& row : rows) total.add(row.cost);
  std::ranges::sort(rows, [](const Row& a, const Row& b) {
    return std::tie(b.cost.instructions, a.subject) < std::tie(a.cost.instructions, b.subject);
  });
  return print(rows, total, by);
}

}  // namespace

std::string_view name_of(Grouping by) {
  constexpr std::array<std::string_view, 4> names = {"function", "file", "library", "function"};
  return names[static_cast<size_t>(by)];
}

std::string Subject::text() const {
  const std::string_view mark = is_inlined ? calls::inlined_mark : "";
  return library.empty() ? name : fmt::format("{}{} ({})", name, mark, without_folder(library));
}

std::string Subject::json_members() const {
  std::string text = R"("name": )" + json_string(name);
  if (is_inlined) text += R"(, "inlined": true)";
  if (!symbol.empty()) text += R"(, "symbol": )" + json_string(symbol);
  if (!library.empty()) text += R"(, "library": )" + json_string(library);
  return text;
}

std::string profile_table(const FoundCode& code, Grouping by, uint32_t threads) {
  return report(find_costs(code, by, threads), by, table);
}

std::string profile_json(const FoundCode& code, Grouping by, uint32_t threads) {
  return report(find_costs(code, by, threads), by, json);
}

std::string edges_report(const Tally<Edge>& edges) {
  std::string text;
  for (const auto& [edge, count] : edges) {
    fmt::format_to(std::back_inserter(text), "{:x} {:x} {}\n", edge.from, edge.to, count);
  }
  return text;
}

}  // namespace iptng::analysis::counts
