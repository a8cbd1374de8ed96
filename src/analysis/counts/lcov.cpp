// Every line, function and conditional branch of the binaries that ran, whether it ran itself or
// not, by source file.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "analysis/counts/line_count.hpp"
#include "analysis/counts/reports.hpp"
#include "analysis/counts/tracefile.hpp"
#include "analysis/text.hpp"

namespace iptng::analysis::counts {
namespace {

using symbols::LineRow;
using symbols::SourceFunction;
using symbols::SourceLine;

// A warning names this many binaries at most.
constexpr size_t max_binaries_named = 5;

// Whether the code at `offset` is that of `function`, or is inlined in it.
bool is_within(Code& code, uint64_t offset, const SourceFunction* function) {
  const SourceFunction* around = code.binary().function_at(offset);
  while (around != nullptr && around != function) around = around->caller;
  return around != nullptr;
}

// Where a function is declared or, if its compiler does not say, the line at its entry.
SourceLine first_line_of(Code& code, const SourceFunction& function) {
  if (function.declared.line != 0) return function.declared;
  for (const auto& [its_function, source] : code.binary().frames_at(function.entry)) {
    if (its_function == &function) return source;
  }
  return {};
}

// GCC names an inlined constructor or destructor C4 or D4, and the symbol of the same code C2 or
// D2. That mark follows the name of the class, or its template arguments, and ends the function's
// name.
std::string as_in_symbol_table(const SourceFunction& function) {
  std::string name(function.linkage_name);
  if (function.caller == nullptr || !name.starts_with("_Z")) return name;
  const bool destroys = function.name.starts_with('~');
  const std::string_view type = function.name.substr(0, function.name.find('<')).substr(destroys);
  for (size_t at = 0; (at = name.find(destroys ? "D4" : "C4", at + 1)) != std::string::npos;) {
    const std::string_view before(name.data(), at);
    const bool ends_name = name.find_first_of("EIB", at + 2) == at + 2;
    if (ends_name && (before.ends_with(type) || before.ends_with('E'))) name[at + 1] = '2';
  }
  return name;
}

// How often each copy of a function was entered.
class Entries {
 public:
  Entries(Code& code, const Execution& execution) : code_(code), execution_(execution) {
    for (const Execution::Instruction& instruction : execution.instructions()) {
      const SourceFunction* function = code.binary().function_at(instruction.offset);
      while (function != nullptr && have_run_.insert(function).second) function = function->caller;
    }
    for (const auto& [arc, count] : execution.arcs()) {
      if (arc.to <= arc.from || is_cold(arc.from))
        jumps_back_.emplace(arc.to, Jump{arc.from, count});
    }
  }

  // A loop of its own may lead back to its first instruction.
  [[nodiscard]] uint64_t of(const SourceFunction& function) const {
    const Execution::Instruction* const first = execution_.find(function.entry);
    if (first == nullptr || function.is_split_body) return 0;
    uint64_t count = first->count;
    for (auto [jump, end] = jumps_back_.equal_range(function.entry); jump != end; ++jump) {
      if (is_within(code_, jump->second.from, &function))
        count -= std::min(count, jump->second.count);
    }
    return count;
  }

  // Whether any of its instructions did.
  [[nodiscard]] bool has_run(const SourceFunction& function) const {
    return have_run_.contains(&function);
  }

 private:
  struct Jump {
    uint64_t from;
    uint64_t count;
  };

  [[nodiscard]] bool is_cold(uint64_t offset) const {
    return code_.functions().at(offset).is_cold_part;
  }

  Code& code_;
  const Execution& execution_;
  std::unordered_set<const SourceFunction*> have_run_;
  std::multimap<uint64_t, Jump> jumps_back_;  // By their targets.
};

class Coverage {
 public:
  explicit Coverage(bool all_sources) : all_sources_(all_sources) {}

  void add(Code& code) {
    library_ = std::filesystem::path(code.counts().name).filename();
    std::vector<LineRow> rows = code.binary().lines();
    std::erase_if(rows, [&](const LineRow& row) { return file_of(row.source) == nullptr; });
    if (rows.empty() || code.counts().blocks.empty()) return;

    // All that is here of a system's library may be the compiler's headers that it has inlined.
    std::vector<const SourceFunction*> functions = code.binary().functions();
    const auto inlined = std::stable_partition(functions.begin(), functions.end(),
                                               [](auto* each) { return each->caller == nullptr; });
    const auto is_here = [&](auto* each) { return file_of(first_line_of(code, *each)) != nullptr; };
    if (inlined != functions.begin() && std::none_of(functions.begin(), inlined, is_here)) return;
    note_missing_files(code);

    const Execution execution(code);
    add_branches(code, execution, rows);
    add_functions(code, Entries(code, execution), functions, rows);
    add_lines(FlowGraph(execution), rows);
  }

  std::string text() {
    std::string text;
    for (auto& [path, file] : files_) {
      if (file && !file->lines.empty()) append_record(text, path, std::move(*file));
    }
    return text;
  }

  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> lines = missing_files_;
    if (std::string line = what_is_left_out(); !line.empty()) lines.push_back(std::move(line));
    return lines;
  }

 private:
  // Empty if nothing is.
  [[nodiscard]] std::string what_is_left_out() const {
    const auto count = std::ranges::count_if(files_, [](const auto& file) { return !file.second; });
    if (count == 0) return {};
    std::vector<std::string> names(incomplete_.begin(), incomplete_.end());
    if (names.size() > max_binaries_named) {
      names.resize(max_binaries_named);
      names.emplace_back("others");
    }
    return fmt::format(
        "left out {} source file{} of {} that this machine lacks; --all-sources "
        "keeps such files",
        with_commas(static_cast<uint64_t>(count)), count == 1 ? "" : "s",
        printable(fmt::format("{}", fmt::join(names, ", "))));
  }

  void note_missing_files(Code& code) {
    const std::vector<std::string> names = code.binary().missing_debug_files();
    if (names.empty()) return;
    missing_files_.push_back(fmt::format(
        "left out functions of {}: {}{} of its debug information {} not found; try --symfs",
        library_, names.front(),
        names.size() > 1 ? fmt::format(" and {} more files", names.size() - 1) : "",
        names.size() > 1 ? "are" : "is"));
  }

  // Null if it is left out. genhtml gives up on the first file that it cannot read, and the
  // system's libraries often have debug information but no sources.
  SourceFile* file_of(const SourceLine& source) {
    if (source.line == 0 || source.file.empty()) return nullptr;
    auto entry = files_.find(source.file);
    if (entry == files_.end()) {
      entry = files_.try_emplace(std::string(source.file)).first;
      if (std::error_code ignored;
          all_sources_ || std::filesystem::is_regular_file(source.file, ignored)) {
        entry->second.emplace();
      } else {
        incomplete_.insert(library_);
      }
    }
    return entry->second ? &*entry->second : nullptr;
  }

  // All copies of a function add up: the inlined ones, which come last, and the compiler's clones.
  void add_functions(Code& code, const Entries& entries,
                     std::span<const SourceFunction* const> functions, std::vector<LineRow>& rows) {
    // GCC's debug information has no mangled name for a static function. Its symbol has.
    std::map<std::tuple<const SourceFile*, uint32_t, std::string_view>, std::string> symbols;
    for (const SourceFunction* const function : functions) {
      const SourceLine source = first_line_of(code, *function);
      SourceFile* const file = file_of(source);
      if (file == nullptr) continue;
      const symbols::Symbol* const symbol =
          function->caller == nullptr ? code.symbols().find(function->entry) : nullptr;
      const std::string_view copy_name =
          symbol != nullptr && symbol->start == function->entry ? symbol->linkage_name : "";

      std::string name = as_in_symbol_table(*function);
      const std::tuple key(file, source.line, function->linkage_name);
      if (name == function->name && copy_name.starts_with("_Z")) {
        name = symbols::original_of_clone(copy_name);
        symbols.emplace(key, name);
      } else if (const auto known = symbols.find(key); known != symbols.end()) {
        name = known->second;
      }

      SourceFile::Function& sum = file->functions[{name, function->declared.line}];
      sum.line = sum.line == 0 ? source.line : std::min(sum.line, source.line);
      sum.has_run = sum.has_run || entries.has_run(*function);
      // f.part.0 is the rest of f, behind first tests that have been inlined and count as the call.
      if (copy_name.find(".part.") == std::string_view::npos) sum.calls += entries.of(*function);
      // gcov counts the line with the name, where the line table has that of the opening brace.
      if (function->caller == nullptr) {
        rows.push_back({function->entry, function->entry, source, true});
      }
    }
  }

  // Branches are numbered anew in each function, so the copies of a template or of an inline
  // function add up.
  void add_branches(Code& code, const Execution& execution, std::span<const LineRow> rows) {
    const pt_exec_mode mode = code.counts().blocks.begin()->first.mode;
    const symbols::Symbol* function = nullptr;
    std::map<std::pair<const SourceFile*, uint32_t>, uint32_t> numbers;
    for (const LineRow& row : rows) {
      const symbols::Symbol* const here = code.symbols().find(row.start);
      if (here != function) numbers.clear();
      function = here;
      SourceFile& file = *file_of(row.source);
      for (uint64_t offset = row.start; offset < row.end;) {
        const x86::Instruction instruction = code.decode(offset, mode);
        if (instruction.size == 0) break;
        const uint64_t following = instruction.following(offset);
        if (instruction.iclass == ptic_cond_jump) {
          const uint64_t target = instruction.target(offset);
          auto& branch = file.branches[{row.source.line, numbers[{&file, row.source.line}]++}];
          branch.not_taken += execution.arc(offset, following);
          if (target != following) branch.taken += execution.arc(offset, target);
        }
        offset = following;
      }
    }
  }

  void add_lines(const FlowGraph& graph, std::span<const LineRow> rows) {
    using Line = std::pair<SourceFile*, uint32_t>;
    std::map<Line, std::vector<FlowGraph::Node>> blocks;
    std::map<Line, std::vector<FlowGraph::Node>> moved;
    Line statement;
    for (const LineRow& row : rows) {
      const Line line(file_of(row.source), row.source.line);
      if (row.is_statement) statement = line;
      graph.find_blocks(row.start, std::max(row.end, row.start + 1),
                        line == statement ? blocks[line] : moved[line]);
    }
    // Code that the optimiser has moved away from its statement may run when that does not. So it
    // counts only for a line that has no other.
    blocks.merge(moved);
    for (auto& [line, nodes] : blocks) {
      line.first->lines[line.second] += graph.passes(std::move(nodes));
    }
  }

  bool all_sources_;
  std::map<std::string, std::optional<SourceFile>, std::less<>> files_;
  std::string library_;                     // The one being added.
  std::vector<std::string> missing_files_;  // A sentence for each binary.
  std::set<std::string> incomplete_;        // Those of which files are left out.
};

}  // namespace

Lcov lcov_report(const FoundCode& code, bool all_sources) {
  Coverage coverage(all_sources);
  code.for_each([&](Code& each) { coverage.add(each); });
  return {coverage.text(), coverage.warnings()};
}

}  // namespace iptng::analysis::counts
