#include "iptng/diff.hpp"

#include <fmt/format.h>

#include "analysis/calls/inlining.hpp"
#include "analysis/counts/costs.hpp"
#include "analysis/diff/parting.hpp"
#include "analysis/source_files.hpp"
#include "analysis/text.hpp"
#include "iptng/counts/settings.hpp"
#include "iptng/unpacked_input.hpp"

namespace iptng::tools {
namespace {

using namespace analysis::diff;
using analysis::json_string;
using analysis::printable;
using analysis::without_folder;

// One of the two runs.
struct Side {
  Side(const Program& program, const SessionSettings& its_settings)
      : settings(its_settings), session(program, its_settings) {}

  const SessionSettings& settings;
  Session session;
};

// A function that is active at an address.
struct Whereabouts {
  [[nodiscard]] std::string text() const {
    std::string words = function;
    if (is_inlined) words += analysis::calls::inlined_mark;
    if (source.line != 0)
      words += fmt::format(" at {}:{}", without_folder(source.file), source.line);
    if (!is_inlined)
      words +=
          fmt::format(" ({}{}{:#x})", without_folder(library), library.empty() ? "" : "+", address);
    return printable(words);
  }

  [[nodiscard]] std::string json() const {
    std::string text =
        fmt::format(R"({{"function":{},"inlined":{},"library":{},"address":"{:#x}")",
                    json_string(function), is_inlined, json_string(library), address);
    if (source.line != 0)
      text += fmt::format(R"(,"file":{},"line":{})", json_string(source.file), source.line);
    return text + '}';
  }

  std::string function = "[unknown]";
  std::string library;
  uint64_t address = 0;  // As the binary was linked.
  symbols::SourceLine source;
  bool is_inlined = false;
};

// Innermost first. A return address stands for the call ahead of it.
std::vector<Whereabouts> whereabouts_of(Side& side, const recording::View& view, uint64_t address,
                                        bool is_return = false) {
  analysis::Locator locator(side.session.dsos());
  locator.look_at(view);
  const analysis::Place place = locator.place(address);
  const uint64_t offset = place.offset - (is_return ? 1 : 0);
  Whereabouts outer;
  outer.address = address;
  if (place.dso != nullptr) outer.library = place.dso->name;
  if (place.dso == nullptr || !place.dso->binary) {
    if (const symbols::Symbol* const symbol = locator.perfs_symbol(place))
      outer.function = symbol->name();
    return {outer};
  }

  symbols::Binary& binary = *place.dso->binary;
  symbols::FunctionMap functions(binary.symbols(), &binary);
  if (const auto span = functions.at(offset); span.entry) {
    outer.function = span.symbol != nullptr
                         ? functions.name(*span.symbol)
                         : symbols::name_by_place(outer.library, &binary, *span.entry);
  }
  outer.address = binary.address_of(place.offset).value_or(place.offset);
  outer.source = binary.line_at(offset).value_or(symbols::SourceLine{});
  std::vector<Whereabouts> all;
  for (const auto& [function, source] : binary.frames_at(offset)) {
    if (function->caller == nullptr || function->is_split_body) continue;
    all.push_back({binary.name_of(*function), outer.library, outer.address, source, true});
    outer.source = function->call_site;
  }
  all.push_back(outer);
  return all;
}

// A Parting, with its places looked up.
struct PartingReport {
  struct Way {
    std::string_view verb = "ends";
    std::optional<Whereabouts> place;
  };

  PartingReport(const Parting& its_parting, const std::array<Side*, 2>& sides)
      : parting(its_parting) {
    const Turn& turn = parting.deciding_way().turn;
    for (bool is_return = false; const uint64_t address : parting.deciding_way().stack) {
      for (Whereabouts& each : whereabouts_of(*sides[parting.decider], turn.view, address,
                                              std::exchange(is_return, true)))
        stack.push_back(std::move(each));
    }
    for (size_t index = 0; index < ways.size(); ++index) {
      if (!parting.ways[index]) continue;
      const Turn& own = parting.ways[index]->turn;
      if (own.source == Turn::gap) {
        ways[index].verb = "has a gap in its trace";
      } else if (parting.kind == Parting::Kind::condition && index != parting.decider) {
        ways[index] = {"goes on to", whereabouts_of(*sides[parting.decider], turn.view,
                                                    turn.branch.from + turn.size)
                                         .front()};
      } else if (parting.kind == Parting::Kind::condition ||
                 parting.kind == Parting::Kind::target) {
        ways[index] = {"branches to",
                       whereabouts_of(*sides[index], own.view, own.branch.to).front()};
      } else {
        ways[index] = {"next branches in",
                       whereabouts_of(*sides[index], own.view, own.branch.from).front()};
      }
    }
  }

  const Parting& parting;
  std::vector<Whereabouts> stack;
  std::array<Way, 2> ways;
};

void print_parting(const PartingReport& report, const std::array<Side*, 2>& sides, Output& output) {
  analysis::SourceFiles sources(sides[0]->settings.input.symfs);
  const auto print_source = [&](const Whereabouts& place) {
    if (const auto text = sources.text_of(place.source))
      output.print("{:>10} | {}\n", place.source.line, *text);
  };
  const Parting& parting = report.parting;
  const recording::NamedThread& thread = *parting.deciding_way().turn.view.thread;
  output.print(
      "{} after {} equal branch{} of {} (tid {} in {}), in\n",
      parting.kind == Parting::Kind::gap ? "The runs cannot be compared further" : "The runs part",
      analysis::with_commas(parting.equal_turns), parting.equal_turns == 1 ? "" : "es",
      printable(*thread.comm), thread.tid,
      printable(sides[parting.decider]->settings.input.name()));
  output.print("  {}\n", report.stack.front().text());
  print_source(report.stack.front());
  for (size_t index = 0; index < sides.size(); ++index) {
    const auto& [verb, place] = report.ways[index];
    output.print("\n{} {}{}\n", printable(sides[index]->settings.input.name()), verb,
                 place ? "\n  " + place->text() : "");
    if (place) print_source(*place);
  }
  output.write("\nThe stack:\n");
  for (const Whereabouts& frame : report.stack) output.print("  {}\n", frame.text());
}

std::string parting_json(const PartingReport& report) {
  constexpr std::array<std::string_view, 5> kinds = {"condition", "target", "end", "gap", "other"};
  std::vector<std::string> stack;
  stack.reserve(report.stack.size());
  for (const Whereabouts& frame : report.stack) stack.push_back(frame.json());
  const auto way = [&](size_t index) {
    return report.ways[index].place ? report.ways[index].place->json() : "null";
  };
  return fmt::format(
      "{{\"kind\":\"{}\",\"equal_branches\":{},\n \"a\":{},\n \"b\":{},\n \"stack\":[{}]}}",
      kinds[static_cast<size_t>(report.parting.kind)], report.parting.equal_turns, way(0), way(1),
      fmt::join(stack, ",\n  "));
}

void warn_of_other_builds(const Program& program, const std::array<Side*, 2>& sides,
                          const Parting& parting) {
  std::array<const analysis::Dso*, 2> dsos{};
  for (size_t index = 0; index < sides.size(); ++index) {
    if (!parting.ways[index]) return;
    const Turn& turn = parting.ways[index]->turn;
    analysis::Locator locator(sides[index]->session.dsos());
    locator.look_at(turn.view);
    dsos[index] =
        locator.place(turn.source != Turn::outside ? turn.branch.from : turn.branch.to).dso;
    if (dsos[index] == nullptr || !dsos[index]->binary) return;
  }
  const bool should_be_same =
      without_folder(dsos[0]->name) == without_folder(dsos[1]->name) ||
      (!analysis::is_library_name(dsos[0]->name) && !analysis::is_library_name(dsos[1]->name));
  if (should_be_same && dsos[0]->binary->build_id() != dsos[1]->binary->build_id()) {
    program.warn(
        printable(fmt::format("warning: the runs are of different builds, {} and {}, whose paths "
                              "cannot be compared; --profile can",
                              dsos[0]->name, dsos[1]->name)));
  }
}

void compare_paths(const Program& program, const DiffSettings& settings,
                   const std::array<Side*, 2>& sides) {
  const auto run_of = [&](Session& session) -> Pass {
    session.require_path();
    return [&](const Paths::Visit& visit) {
      Paths paths(settings.scope, visit);
      session.start({}, Paths::interest(),
                    [&] { return Paths::make_formatter(session.dsos(), settings.scope); });
      while (const replay::Slice* const slice = session.next()) paths.follow(*slice);
    };
  };
  const Comparison result = compare({run_of(sides[0]->session), run_of(sides[1]->session)});
  for (size_t index = 0; index < sides.size(); ++index) {
    if (result.threads[index] != 0) continue;
    fail("{} has no branches to compare{}", sides[index]->settings.input.name(),
         !settings.scope.functions.empty() ? ": that function is not called, or only inlined"
         : !settings.scope.has_runtime     ? " outside the C library and the kernel; add --all"
                                           : "");
  }

  Output& output = sides[0]->session.output();
  std::optional<PartingReport> report;
  if (result.parting) {
    report.emplace(*result.parting, sides);
    warn_of_other_builds(program, sides, *result.parting);
  }
  if (settings.json) {
    return output.print("{{\"threads\":[{}],\"differing_threads\":{},\"parting\":{}}}\n",
                        fmt::join(result.threads, ","), result.differing_threads,
                        report ? parting_json(*report) : "null");
  }
  if (report) {
    print_parting(*report, sides, output);
    if (result.differing_threads > 1)
      output.print("\nLater, the runs also part in {}.\n",
                   analysis::counted(result.differing_threads - 1, "other thread"));
  } else {
    output.print("The runs take the same path{}.\n",
                 settings.scope.has_runtime
                     ? ""
                     : " outside the C library and the kernel; --all compares those too");
  }
  if (result.threads[0] != result.threads[1]) {
    output.print("One has {} and the other {}. They were paired in the order of their starts.\n",
                 analysis::counted(result.threads[0], "thread"), result.threads[1]);
  }
}

// Functions go by their names, so the runs may be of different builds.
void compare_profiles(const DiffSettings& settings, const std::array<Side*, 2>& sides) {
  using namespace analysis::counts;
  constexpr size_t max_rows = 30;
  std::map<Subject, std::array<Cost, 2>> costs;
  std::array<Cost, 2> totals;
  std::array<std::set<std::string>, 2> programs;
  std::array<std::vector<Row>, 2> profiles;
  for (size_t index = 0; index < sides.size(); ++index) {
    Side& side = *sides[index];
    const auto counts =
        counts::count(side.session, side.settings, {.edges = false, .call_sites = false});
    if (!counts) return;
    profiles[index] = find_costs(
        FoundCode(*counts, side.settings.input.folders(), side.settings.input.opened_path()),
        Grouping::function, side.session.jobs());
    for (const Row& row : profiles[index]) {
      if (row.subject.library.starts_with('/') && !analysis::is_library_name(row.subject.library))
        programs[index].insert(row.subject.library);
    }
  }
  for (size_t index = 0; index < sides.size(); ++index) {
    for (const auto& [subject, cost] : profiles[index]) {
      const bool is_the_program = programs[0].size() == 1 && programs[1].size() == 1 &&
                                  programs[index].contains(subject.library);
      costs[{subject.name, std::string(without_folder(is_the_program ? *programs[0].begin()
                                                                     : subject.library))}][index]
          .add(cost);
      totals[index].add(cost);
    }
  }

  const auto change = [](const std::array<Cost, 2>& pair) {
    return static_cast<int64_t>(pair[1].instructions - pair[0].instructions);
  };
  std::vector<std::pair<Subject, std::array<Cost, 2>>> rows(costs.begin(), costs.end());
  std::erase_if(rows, [&](const auto& row) {
    return change(row.second) == 0 && row.second[0].calls == row.second[1].calls;
  });
  std::ranges::stable_sort(rows, std::greater(),
                           [&](const auto& row) { return std::abs(change(row.second)); });

  Output& output = sides[0]->session.output();
  if (settings.json) {
    const auto members = [](const std::array<Cost, 2>& pair) {
      return fmt::format(R"("instructions": [{}, {}], "calls": [{}, {}])", pair[0].instructions,
                         pair[1].instructions, pair[0].calls, pair[1].calls);
    };
    output.print(R"({{{}, "rows": [)", members(totals));
    for (std::string_view separator = "\n"; const auto& [subject, pair] : rows) {
      output.print("{}  {{{}, {}}}", std::exchange(separator, ",\n"), subject.json_members(),
                   members(pair));
    }
    return output.write("\n]}\n");
  }
  const auto print_row = [&](const std::array<Cost, 2>& pair, std::string_view name) {
    output.print("{:>+14} {:>14} {:>14} {:>11} {:>11}  {}\n", change(pair), pair[0].instructions,
                 pair[1].instructions, pair[0].calls, pair[1].calls, printable(name));
  };
  output.print("{:>14} {:>14} {:>14} {:>11} {:>11}  function\n", "difference", "instructions A",
               "instructions B", "calls A", "calls B");
  for (const auto& [subject, pair] : std::span(rows).first(std::min(rows.size(), max_rows)))
    print_row(pair, subject.text());
  print_row(totals, rows.size() > max_rows ? fmt::format("total, with {} more that --json lists",
                                                         rows.size() - max_rows)
                                           : "total");
}

}  // namespace

int run_diff(const Program& program, const DiffSettings& settings) {
  std::array<SessionSettings, 2> each = {settings, settings};
  each[1].input.file = settings.second_file;
  each[1].output = "-";  // It is never written.
  const UnpackedInput first_archive(each[0].input);
  const UnpackedInput second_archive(each[1].input);

  Side second(program, each[1]);
  for (const std::string& input : files_of(each[1].input, second.session.recording()))
    refuse_to_overwrite(settings.output, input);
  Side first(program, each[0]);
  const std::array sides = {&first, &second};
  settings.compares_profiles ? compare_profiles(settings, sides)
                             : compare_paths(program, settings, sides);
  if (second.session.has_failed()) return second.session.finish();
  const int status = first.session.finish();
  return first.session.has_failed() ? status : std::max(status, second.session.finish());
}

}  // namespace iptng::tools
