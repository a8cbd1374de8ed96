// A profile with the costs of callees, and with time.
#include <fmt/format.h>

#include "analysis/calls/words.hpp"
#include "analysis/counts/costs.hpp"
#include "analysis/profiles/viewer_formats.hpp"

namespace iptng::analysis::profiles {
namespace {

using counts::Grouping;
using counts::Subject;

struct InclusiveRow {
  Subject subject;
  uint64_t calls = 0;
  Spent own{};
  Spent total{};
  uint32_t open = 0;  // How many of its frames the walk is inside.
};

Subject subject_of(const Frame& frame, Grouping by) {
  const std::string library(frame.library());
  if (by == Grouping::library && !library.empty()) return {library};
  if (by == Grouping::file && !frame.file.empty()) return {std::string(frame.file)};
  if (by == Grouping::file && !library.empty()) return {std::string(counts::unknown_name), library};
  return {std::string(frame.name), library, std::string(frame.symbol),
          frame.symbol.empty() ? 0 : frame.entry, frame.kind == Origin::Kind::inlined};
}

std::vector<InclusiveRow> inclusive_rows(const StackCosts& costs, Grouping by) {
  std::vector<InclusiveRow> rows;
  std::vector<size_t> row_of;  // By frame.
  std::map<Subject, size_t> numbers;
  for (const Frame& frame : costs.frames()) {
    const auto [known, is_new] = numbers.try_emplace(subject_of(frame, by), rows.size());
    if (is_new) rows.push_back({known->first});
    row_of.push_back(known->second);
  }

  const auto& stacks = costs.stacks();
  std::vector<uint32_t> first_child(stacks.size());
  std::vector<uint32_t> sibling(stacks.size());
  for (uint32_t index = 1; index < stacks.size(); ++index)
    sibling[index] = std::exchange(first_child[stacks[index].parent], index);
  for (uint32_t index = first_child[StackCosts::root]; index != StackCosts::root;) {
    const StackCosts::Stack& stack = stacks[index];
    InclusiveRow& row = rows[row_of[stack.frame]];
    if (by != Grouping::file || costs.frame_of(stack).kind == Origin::Kind::function)
      row.calls += stack.calls;
    row.own.add(stack.own);
    if (row.open++ == 0) row.total.add(stack.total);
    uint32_t next = first_child[index];
    for (; next == StackCosts::root && index != StackCosts::root; index = stacks[index].parent) {
      --rows[row_of[stacks[index].frame]].open;
      next = sibling[index];
    }
    index = next;
  }
  std::erase_if(rows, [](const InclusiveRow& row) { return row.total.empty(); });
  std::ranges::sort(rows, [](const InclusiveRow& a, const InclusiveRow& b) {
    return std::tie(b.total.instructions, b.total.time, a.subject) <
           std::tie(a.total.instructions, a.total.time, b.subject);
  });
  return rows;
}

uint64_t calls_in(std::span<const InclusiveRow> rows) {
  return std::transform_reduce(rows.begin(), rows.end(), uint64_t{0}, std::plus(),
                               std::mem_fn(&InclusiveRow::calls));
}

}  // namespace

std::string inclusive_table(const StackCosts& costs, calls::TimeUnit unit, Grouping by) {
  const std::vector<InclusiveRow> rows = inclusive_rows(costs, by);
  const Spent& all = costs.total();
  const size_t width = std::max<size_t>(std::to_string(all.instructions).size(), 12);
  std::string text;
  const auto print = [&](const std::array<std::string, 7>& cells, std::string_view name) {
    fmt::format_to(std::back_inserter(text), "{:>{}}  {:>7}  {:>{}}  {:>7}  ", cells[0], width,
                   cells[1], cells[2], width, cells[3]);
    if (unit != calls::TimeUnit::instructions)
      fmt::format_to(std::back_inserter(text), "{:>14}  {:>14}  ", cells[4], cells[5]);
    fmt::format_to(std::back_inserter(text), "{:>10}  {}\n", cells[6], printable(name));
  };
  const auto share = [&](uint64_t part) {
    return fmt::format("{:.2f}%", 100 * static_cast<double>(part) /
                                      static_cast<double>(std::max<uint64_t>(all.instructions, 1)));
  };
  const auto print_row = [&](const Spent& own, const Spent& total, uint64_t calls,
                             std::string_view name) {
    print({std::to_string(own.instructions), share(own.instructions),
           std::to_string(total.instructions), share(total.instructions),
           calls::duration_text(own.time, unit), calls::duration_text(total.time, unit),
           std::to_string(calls)},
          name);
  };
  print({"instructions", "share", "inclusive", "share", "time", "inclusive time", "calls"},
        name_of(by));
  for (const InclusiveRow& row : rows) print_row(row.own, row.total, row.calls, row.subject.text());
  print_row(all, all, calls_in(rows), "total");
  return text;
}

std::string inclusive_json(const StackCosts& costs, calls::TimeUnit unit, Grouping by) {
  const std::vector<InclusiveRow> rows = inclusive_rows(costs, by);
  const bool has_time = unit != calls::TimeUnit::instructions;
  std::string text = fmt::format(R"({{"by": "{}", "instructions": {}, "calls": {}, )", name_of(by),
                                 costs.total().instructions, calls_in(rows));
  if (has_time)
    text +=
        fmt::format(R"("time": {}, "unit": "{}", )", costs.total().time, calls::unit_name(unit));
  text += R"("rows": [)";
  for (std::string_view separator = "\n"; const InclusiveRow& row : rows) {
    text += fmt::format(R"({}  {{{}, "instructions": {}, "calls": {}, "inclusive": {})",
                        std::exchange(separator, ",\n"), row.subject.json_members(),
                        row.own.instructions, row.calls, row.total.instructions);
    if (has_time)
      text += fmt::format(R"(, "time": {}, "inclusive_time": {})", row.own.time, row.total.time);
    text += '}';
  }
  return text + "\n]}\n";
}

}  // namespace iptng::analysis::profiles
