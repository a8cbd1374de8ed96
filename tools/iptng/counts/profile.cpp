// Instructions and calls by function, source file or library.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "iptng/counts/execution.hpp"
#include "iptng/counts/reports.hpp"
#include "iptng/error_summary.hpp"
#include "iptng/json.hpp"

namespace iptng::tools::counts {
namespace {

using Grouping = ReportSettings::Grouping;

std::string_view name_of(Grouping by) {
  constexpr std::array<std::string_view, 3> names = {"function", "file", "library"};
  return names[static_cast<size_t>(by)];
}

// What a row is about.
struct Subject {
  std::string name;
  std::string library{};  // Of a function, and of code that has no source file.
  std::string symbol{};   // Of a function, as in the binary.
  uint64_t start = 0;     // Tells static functions of one name apart.

  auto operator<=>(const Subject&) const = default;
};

struct Cost {
  uint64_t instructions = 0;
  uint64_t calls = 0;

  void add(const Cost& more) {
    instructions += more.instructions;
    calls += more.calls;
  }
};

struct Row {
  Subject subject;
  Cost cost;
};

// A function can also be entered by a tail call, through the PLT, or as a signal handler. Where no
// function is known to start, only call instructions tell.
uint64_t calls_to(Code& code, const Execution& execution, const symbols::Symbol* symbol,
                  const Execution::Instruction& instruction) {
  // GCC moves the unlikely paths of f to f.cold.
  if (symbol != nullptr && symbol->start == instruction.offset && instruction.decoded.size != 0 &&
      symbol->linkage_name.find(".cold") == std::string::npos) {
    return execution.entries(symbol->start, symbol->size);
  }
  const auto calls = code.counts().calls.find(instruction.offset);
  return calls == code.counts().calls.end() ? 0 : calls->second;
}

void add_costs(Code& code, Grouping by, std::map<Subject, Cost>& costs) {
  std::map<const symbols::Symbol*, Cost> functions;
  std::map<std::string_view, Cost> files;
  const Execution execution(code);
  for (const Execution::Instruction& instruction : execution.instructions()) {
    const symbols::Symbol* const symbol = code.symbols().find(instruction.offset);
    const Cost cost{instruction.count, calls_to(code, execution, symbol, instruction)};
    if (by == Grouping::file) {
      const auto source = code.binary().line_at(instruction.offset);
      files[source ? source->file : ""].add(cost);
    } else {
      functions[symbol].add(cost);
    }
  }

  const std::string& library = code.counts().name;
  const Subject unknown{std::string(unknown_name), library};
  for (const auto& [file, cost] : files) {
    costs[file.empty() ? unknown : Subject{std::string(file)}].add(cost);
  }
  for (const auto& [symbol, cost] : functions) {
    if (by == Grouping::library) {
      costs[{library}].add(cost);
    } else if (symbol != nullptr) {
      costs[{symbol->name, library, symbol->linkage_name, symbol->start}].add(cost);
    } else {
      costs[unknown].add(cost);
    }
  }
}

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
    print(cost.instructions, fmt::format("{:.2f}%", 100 * share), cost.calls, name);
  };

  print(first_heading, "share", calls_heading, name_of(by));
  for (const auto& [subject, cost] : rows) {
    const std::string library = std::filesystem::path(subject.library).filename();
    print_cost(cost,
               library.empty() ? subject.name : fmt::format("{} ({})", subject.name, library));
  }
  print_cost(total, "total");
  return text;
}

std::string json(std::span<const Row> rows, const Cost& total, Grouping by) {
  std::string text = fmt::format(R"({{"by": "{}", "instructions": {}, "calls": {}, "rows": [)",
                                 name_of(by), total.instructions, total.calls);
  for (std::string_view separator = "\n"; const auto& [subject, cost] : rows) {
    text += std::exchange(separator, ",\n");
    text += R"(  {"name": )" + json_string(subject.name);
    if (!subject.symbol.empty()) text += R"(, "symbol": )" + json_string(subject.symbol);
    if (!subject.library.empty()) text += R"(, "library": )" + json_string(subject.library);
    text += fmt::format(R"(, "instructions": {}, "calls": {}}})", cost.instructions, cost.calls);
  }
  return text + "\n]}\n";
}

}  // namespace

std::string profile_report(const FoundCode& code, const ReportSettings& settings) {
  std::map<Subject, Cost> costs;
  code.for_each([&](Code& each) { add_costs(each, settings.by, costs); });

  Cost total;
  std::vector<Row> rows;
  for (const auto& [subject, cost] : costs) {
    total.add(cost);
    rows.push_back({subject, cost});
  }
  std::ranges::sort(rows, [](const Row& a, const Row& b) {
    return std::tie(b.cost.instructions, a.subject) < std::tie(a.cost.instructions, b.subject);
  });
  return (settings.format == ReportSettings::Format::json ? json : table)(rows, total, settings.by);
}

}  // namespace iptng::tools::counts
