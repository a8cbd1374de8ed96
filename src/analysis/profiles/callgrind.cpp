// Callgrind's format. As under Valgrind, inlined code is part of the function that holds it.
#include <fmt/format.h>

#include "analysis/calls/words.hpp"
#include "analysis/profiles/viewer_formats.hpp"

namespace iptng::analysis::profiles {
namespace {

// Gives a name a number, which stands for it from its second use on.
class Abbreviations {
 public:
  std::string operator[](std::string_view name) {
    if (name.empty()) name = "???";
    const auto [known, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
    return is_new ? fmt::format("({}) {}", known->second, printable(name))
                  : fmt::format("({})", known->second);
  }

 private:
  std::map<std::string_view, size_t> numbers_;
};

struct LineCosts {
  struct Calls {
    uint64_t count = 0;
    Spent total;
  };

  Spent own;
  std::map<uint32_t, Calls> calls;  // By the frames of the callees.
};

// By file and line, in that of each function.
using FunctionCosts = std::map<std::pair<std::string_view, uint32_t>, LineCosts>;

std::vector<FunctionCosts> costs_by_function(const StackCosts& costs) {
  struct Position {
    uint32_t function = 0;
    LineCosts* line = nullptr;
  };
  std::vector<FunctionCosts> functions(costs.frames().size());
  std::vector<Position> positions(costs.stacks().size());
  for (size_t index = 1; index < positions.size(); ++index) {
    const StackCosts::Stack& stack = costs.stacks()[index];
    const Frame& frame = costs.frame_of(stack);
    Position& here = positions[index] = positions[stack.parent];
    if (frame.kind == Origin::Kind::function || here.line == nullptr) {
      if (here.line != nullptr) {
        LineCosts::Calls& calls = here.line->calls[stack.frame];
        calls.count += stack.calls;
        calls.total.add(stack.total);
      }
      here = {stack.frame, &functions[stack.frame][{frame.file, 0}]};
    } else if (frame.kind == Origin::Kind::line) {
      here.line = &functions[here.function][{frame.file, frame.line}];
    }
    here.line->own.add(stack.own);
  }
  return functions;
}

}  // namespace

void write_callgrind(const StackCosts& costs, calls::TimeUnit unit, const Sink& sink) {
  const bool has_time = unit != calls::TimeUnit::instructions;
  const auto columns = [&](const Spent& spent) {
    return has_time ? fmt::format("{} {}", spent.instructions, spent.time)
                    : std::to_string(spent.instructions);
  };
  sink(fmt::format(
      "# callgrind format\nversion: 1\ncreator: iptng\npositions: line\nevents: Ir{}{}\nsummary: "
      "{}\n",
      has_time ? " " : "", has_time ? calls::unit_name(unit) : "", columns(costs.total())));

  Abbreviations objects;
  Abbreviations files;
  Abbreviations names;
  const std::vector<FunctionCosts> functions = costs_by_function(costs);
  for (size_t number = 0; number < functions.size(); ++number) {
    if (functions[number].empty()) continue;
    const Frame& function = costs.frames()[number];
    std::string text = "\nob=" + objects[function.library()];
    text += "\nfl=" + files[function.file];
    text += "\nfn=" + names[function.name] + '\n';
    std::string_view current_file = function.file;
    for (const auto& [source, line] : functions[number]) {
      if (line.own.empty() && line.calls.empty()) continue;
      if (std::exchange(current_file, source.first) != source.first)
        text += "fi=" + files[source.first] + '\n';
      if (!line.own.empty()) text += fmt::format("{} {}\n", source.second, columns(line.own));
      for (const auto& [frame, calls] : line.calls) {
        const Frame& callee = costs.frames()[frame];
        if (callee.dso != function.dso) text += "cob=" + objects[callee.library()] + '\n';
        if (callee.file != current_file) text += "cfi=" + files[callee.file] + '\n';
        // Readers take the cost of no calls for the caller's own. The call was before the trace.
        text += fmt::format("cfn={}\ncalls={} {}\n{} {}\n", names[callee.name],
                            std::max<uint64_t>(calls.count, 1), callee.line, source.second,
                            columns(calls.total));
      }
    }
    sink(text);
  }
  sink(fmt::format("\ntotals: {}\n", columns(costs.total())));
}

}  // namespace iptng::analysis::profiles
