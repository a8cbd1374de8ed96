// The tracefile of lcov, as geninfo(1) describes it: every line, function and conditional branch of
// the binaries that ran, whether it ran itself or not.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "iptng/counts/line_count.hpp"
#include "iptng/counts/reports.hpp"
#include "iptng/error_summary.hpp"

namespace iptng::tools::counts {
namespace {

using symbols::LineRow;
using symbols::SourceLine;

// A warning names this many binaries at most.
constexpr size_t max_binaries_named = 5;

struct SourceFile {
  struct Function {
    uint32_t line = 0;
    uint64_t calls = 0;
  };
  struct Branch {
    uint64_t not_taken = 0;
    uint64_t taken = 0;
  };

  std::map<std::string, Function> functions;
  std::map<uint32_t, uint64_t> lines;
  std::map<std::pair<uint32_t, uint32_t>, Branch> branches;  // By line, and number in the line.
};

void print(std::string& text, std::string_view path, const SourceFile& file) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "TN:\nSF:{}\n", printable(path));

  size_t hit = 0;
  for (const auto& [name, function] : file.functions) {
    fmt::format_to(out, "FN:{},{}\n", function.line, printable(name));
  }
  for (const auto& [name, function] : file.functions) {
    fmt::format_to(out, "FNDA:{},{}\n", function.calls, printable(name));
    hit += function.calls != 0;
  }
  fmt::format_to(out, "FNF:{}\nFNH:{}\n", file.functions.size(), hit);

  hit = 0;
  for (const auto& [place, branch] : file.branches) {
    const bool reached = branch.not_taken != 0 || branch.taken != 0;
    for (unsigned way = 0; const uint64_t count : {branch.not_taken, branch.taken}) {
      fmt::format_to(out, "BRDA:{},0,{},{}\n", place.first, 2 * place.second + way++,
                     reached ? std::to_string(count) : "-");
      hit += count != 0;
    }
  }
  fmt::format_to(out, "BRF:{}\nBRH:{}\n", 2 * file.branches.size(), hit);

  hit = 0;
  for (const auto& [line, count] : file.lines) {
    fmt::format_to(out, "DA:{},{}\n", line, count);
    hit += count != 0;
  }
  fmt::format_to(out, "LF:{}\nLH:{}\nend_of_record\n", file.lines.size(), hit);
}

class Coverage {
 public:
  explicit Coverage(bool all_sources) : all_sources_(all_sources) {}

  void add(Code& code) {
    library_ = std::filesystem::path(code.counts().name).filename();
    std::vector<LineRow> rows = code.binary().lines();
    std::erase_if(rows, [&](const LineRow& row) { return file_of(row.source) == nullptr; });
    if (rows.empty() || code.counts().blocks.empty()) return;

    // All that is here of a system's library may be the compiler's headers that it has inlined.
    std::vector<symbols::SourceFunction> functions = code.binary().functions();
    const auto is_left_out = [&](const auto& function) { return !file_of(function.source); };
    if (std::erase_if(functions, is_left_out) != 0 && functions.empty()) return;

    const Execution execution(code);
    add_branches(code, execution, rows);
    for (const symbols::SourceFunction& function : functions) {
      add_function(code, execution, function);
      // gcov counts the line with the name, where the line table has that of the opening brace.
      rows.push_back({function.entry, function.entry, function.source, true});
    }
    add_lines(FlowGraph(execution), rows);
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [path, file] : files_) {
      if (file && !file->lines.empty()) print(text, path, *file);
    }
    return text;
  }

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

 private:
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

  void add_function(Code& code, const Execution& execution,
                    const symbols::SourceFunction& function) {
    const symbols::Symbol* const symbol = code.symbols().find(function.entry);
    const bool has_symbol = symbol != nullptr && symbol->start == function.entry;
    // The compiler's clones, such as f.part.0, have the name of the original in debug information.
    const bool is_clone =
        has_symbol && symbol->linkage_name.starts_with(function.linkage_name + '.');
    auto& sum = file_of(function.source)
                    ->functions[is_clone ? symbol->linkage_name : function.linkage_name];
    sum.line = function.source.line;
    sum.calls += execution.entries(function.entry, has_symbol ? symbol->size : 0);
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
  std::string library_;               // The one being added.
  std::set<std::string> incomplete_;  // Those of which files are left out.
};

}  // namespace

Lcov lcov_report(const FoundCode& code, const ReportSettings& settings) {
  Coverage coverage(settings.all_sources);
  code.for_each([&](Code& each) { coverage.add(each); });
  return {coverage.text(), coverage.what_is_left_out()};
}

}  // namespace iptng::tools::counts
