// iptng annotate.
#include <fmt/format.h>

#include <cmath>

#include "analysis/counts/cycle_shares.hpp"
#include "analysis/source_files.hpp"
#include "analysis/text.hpp"
#include "iptng/counts/settings.hpp"

namespace iptng::tools::counts {
namespace {

using analysis::json_string;
using analysis::printable;

bool wants_colour(const AnnotateSettings& settings, const OutputFile& file) {
  if (settings.colour != AnnotateSettings::Colour::on_terminal)
    return settings.colour == AnnotateSettings::Colour::always;
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return file.is_terminal() && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

class AnnotationPrinter {
 public:
  AnnotationPrinter(Output& output, const AnnotateSettings& settings, bool has_colour,
                    bool has_cycles)
      : output_(output),
        source_only_(settings.source_only),
        has_colour_(has_colour),
        has_cycles_(has_cycles),
        sources_(settings.input.symfs) {}

  void print(const Annotation& function) {
    Heat total;
    for (const AnnotatedInstruction& each : function.instructions) total.add(each);
    if (!std::exchange(is_first_, false)) output_.write("\n");
    output_.print("{}{} ({}): {}", printable(function.name),
                  function.host.empty() ? "" : ", inlined in " + printable(function.host),
                  printable(analysis::without_folder(function.library)),
                  analysis::counted(total.count, "instruction"));
    if (function.host.empty()) output_.print(" in {}", analysis::counted(function.calls, "call"));
    if (has_cycles_) output_.print(", about {}", analysis::counted(total.whole_cycles(), "cycle"));
    output_.write("\n\n");
    source_only_ ? print_source(function) : print_code(function);
  }

 private:
  struct Heat {
    uint64_t count = 0;
    double cycles = 0;

    void add(const AnnotatedInstruction& instruction) {
      count += instruction.count;
      cycles += instruction.cycles;
    }
    [[nodiscard]] uint64_t whole_cycles() const {
      return static_cast<uint64_t>(std::llround(cycles));
    }
  };

  [[nodiscard]] double weight(const Heat& heat) const {
    return has_cycles_ ? heat.cycles : static_cast<double>(heat.count);
  }

  [[nodiscard]] std::string columns(const auto& count, const auto& cycles) const {
    return has_cycles_ ? fmt::format("{:>12} {:>12}", count, cycles) : fmt::format("{:>12}", count);
  }

  // Red from half of the hottest line on, yellow from a tenth, and faint if it has not run.
  void print_line(const Heat& heat, double hottest, std::string_view text) {
    const std::string_view colour = !has_colour_                   ? ""
                                    : heat.count == 0              ? "\033[2m"
                                    : weight(heat) >= hottest / 2  ? "\033[1;31m"
                                    : weight(heat) >= hottest / 10 ? "\033[33m"
                                                                   : "";
    output_.print("{}{}  {}{}\n", colour, columns(heat.count, heat.whole_cycles()), text,
                  colour.empty() ? "" : "\033[0m");
  }

  std::string source_text(std::string_view file, uint32_t line) {
    const std::optional<std::string> text = sources_.text_of({file, line});
    return fmt::format("{}:{}{}{}", printable(analysis::without_folder(file)), line,
                       text ? "  " : "", text.value_or(""));
  }

  static std::string branch_text(const AnnotatedInstruction& branch) {
    constexpr size_t max_targets = 4;
    if (branch.taken && branch.count != 0) {
      return fmt::format(
          "taken {} of {} ({:.1f}%)", *branch.taken, branch.count,
          100 * static_cast<double>(*branch.taken) / static_cast<double>(branch.count));
    }
    std::vector<std::string> parts;
    for (const auto& [name, count] :
         std::span(branch.targets).first(std::min(branch.targets.size(), max_targets))) {
      parts.push_back(fmt::format("{} to {}", count, printable(name)));
    }
    if (branch.targets.size() > max_targets)
      parts.push_back(fmt::format("and {} more", branch.targets.size() - max_targets));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  void print_code(const Annotation& function) {
    double hottest = 0;
    for (const AnnotatedInstruction& each : function.instructions)
      hottest = std::max(hottest, weight({each.count, each.cycles}));
    output_.print("{}  {:>8}\n", columns("count", "cycles"), "address");
    const AnnotatedInstruction* last = nullptr;
    for (const AnnotatedInstruction& each : function.instructions) {
      if (each.line != 0 &&
          (last == nullptr || each.line != last->line || each.file != last->file)) {
        output_.print(
            "{}  {}{}\n", columns("", ""),
            each.inlined.empty() ? "" : fmt::format("[inlined {}] ", printable(each.inlined)),
            source_text(each.file, each.line));
      }
      last = &each;
      const std::string code = fmt::format("{:8x}:  {}", each.address, printable(each.text));
      const std::string branch = branch_text(each);
      print_line({each.count, each.cycles}, hottest,
                 branch.empty() ? code : fmt::format("{:48} # {}", code, branch));
    }
  }

  void print_source(const Annotation& function) {
    std::map<std::pair<std::string_view, uint32_t>, Heat> lines;
    for (const AnnotatedInstruction& each : function.instructions)
      lines[{each.file, each.line}].add(each);
    double hottest = 0;
    for (const auto& [place, heat] : lines) hottest = std::max(hottest, weight(heat));
    output_.print("{}  line\n", columns("instructions", "cycles"));
    for (const auto& [place, heat] : lines)
      print_line(heat, hottest,
                 place.second != 0 ? source_text(place.first, place.second) : "[no line]");
  }

  Output& output_;
  bool source_only_;
  bool has_colour_;
  bool has_cycles_;
  bool is_first_ = true;
  analysis::SourceFiles sources_;
};

void print_json(Output& output, const Annotation& function, bool has_cycles) {
  std::string start = fmt::format(R"({{"function":{},"library":{})", json_string(function.name),
                                  json_string(function.library));
  if (!function.host.empty()) start += R"(,"inlined_in":)" + json_string(function.host);
  for (const AnnotatedInstruction& each : function.instructions) {
    output.print(R"({},"address":"{:#x}","disasm":{},"count":{})", start, each.address,
                 json_string(each.text), each.count);
    if (each.taken) output.print(R"(,"taken":{})", *each.taken);
    if (has_cycles) output.print(R"(,"cycles":{:.1f})", each.cycles);
    if (each.line != 0) output.print(R"(,"file":{},"line":{})", json_string(each.file), each.line);
    if (!each.inlined.empty()) output.print(R"(,"inlined":{})", json_string(each.inlined));
    for (std::string_view before = R"(,"targets":[)"; const auto& [name, count] : each.targets) {
      output.print(R"({}{{"name":{},"count":{}}})", std::exchange(before, ","), json_string(name),
                   count);
    }
    output.write(each.targets.empty() ? "}\n" : "]}\n");
  }
}

// It takes a second pass, since counting skips the branches. Returns whether there are any.
bool add_cycles(Session& session, std::vector<Annotation>& functions) {
  if (functions.empty() || !session.recording().may_have_cyc()) return false;
  CycleShares shares(functions);
  session.start({}, CycleShares::interest(),
                [&] { return CycleShares::make_formatter(session.dsos()); });
  while (const replay::Slice* const slice = session.next()) shares.follow(*slice);
  return shares.finish();
}

}  // namespace

int run_annotate(const Program& program, const AnnotateSettings& settings) {
  Session session(program, settings);
  const auto counts = count(session, settings, {.edges = false});
  if (!counts) return session.finish();
  const FoundCode code(*counts, settings.input.folders(), settings.input.opened_path());
  auto [functions, complaints] = annotate(code, settings.functions, settings.intel_syntax);
  const bool has_cycles = add_cycles(session, functions);

  AnnotationPrinter printer(session.output(), settings, wants_colour(settings, session.file()),
                            has_cycles);
  for (const Annotation& function : functions)
    settings.json ? print_json(session.output(), function, has_cycles) : printer.print(function);
  session.file().flush();
  for (const std::string& line : code.complaints()) program.warn(printable(line));
  for (const std::string& line : complaints) program.warn(printable(line));
  return session.finish();
}

}  // namespace iptng::tools::counts
