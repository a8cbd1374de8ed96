// From version 2.2, lcov refuses a record whose counts contradict each other:
//
// - A line that ran must have a branch that was taken, if it has any. One that did not run must
// not.
// - A function that was called must have a line that ran. One that was not must not.
//
// It takes a function to reach from its first line to the next function's, and lets those with the
// same first line count as one. A last line cannot be stated, since lcov 1 would read it as the
// name. The truth about machine code breaks these rules, so each record is first made to fit.
#include "analysis/counts/tracefile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "analysis/text.hpp"

namespace iptng::analysis::counts {
namespace {

bool was_reached(const SourceFile::Branch& branch) {
  return branch.not_taken != 0 || branch.taken != 0;
}

// A line that ran may have branches only on a path that did not, as for an exception. And the
// optimiser may move a line's test to where it runs without the line.
void drop_contradicting_branches(SourceFile& file) {
  std::set<uint32_t> reached;
  for (const auto& [place, branch] : file.branches) {
    if (was_reached(branch)) reached.insert(place.first);
  }
  std::erase_if(file.branches, [&](const auto& entry) {
    const auto line = file.lines.find(entry.first.first);
    return line == file.lines.end() || (line->second != 0) != reached.contains(line->first);
  });
}

// Works from the end of the file. The lines that follow a function may be those of another, as
// when a lambda that was never called stands in a function that was. Such a function keeps its
// count of 0, and is listed at the first line of the nearest function before it that ran.
void fit_functions_to_lines(SourceFile& file) {
  using Function = SourceFile::Function;
  std::map<uint32_t, std::vector<Function*>, std::greater<>> by_line;
  for (auto& [key, function] : file.functions) by_line[function.line].push_back(&function);

  std::vector<Function*> displaced;
  uint32_t first_that_ran = 0;
  const auto settle_displaced = [&] {
    for (Function* const function : displaced) function->line = first_that_ran;
    displaced.clear();
  };
  auto end = file.lines.end();
  for (const auto& [line, functions] : by_line) {
    const bool has_lines_that_ran = std::any_of(file.lines.lower_bound(line), end,
                                                [](const auto& each) { return each.second != 0; });
    uint64_t calls = 0;
    for (Function* const function : functions) {
      // The trace may start inside it, and an inlined copy may be entered in several places.
      if (function->calls == 0 && function->has_run && has_lines_that_ran) function->calls = 1;
      calls += function->calls;
    }
    // An inlined function need have no code on its first line, nor any statement of its own.
    end = file.lines.try_emplace(line, calls).first;
    if (!has_lines_that_ran) end->second = calls;

    if (calls != 0) {
      first_that_ran = line;
      settle_displaced();
    } else if (has_lines_that_ran || !displaced.empty()) {
      displaced.insert(displaced.end(), functions.begin(), functions.end());
    }
  }
  settle_displaced();
  std::erase_if(file.functions, [](const auto& entry) { return entry.second.line == 0; });
}

// lcov knows a function by its name alone, which a comma would end.
void append_functions(std::string& text, const SourceFile& file) {
  const auto out = std::back_inserter(text);
  std::string counts;
  size_t hit = 0;
  const std::string* previous = nullptr;
  for (const auto& [key, function] : file.functions) {
    const auto& [its_name, declared_line] = key;
    std::string name = printable(its_name);
    std::ranges::replace(name, ',', ';');
    if (previous != nullptr && *previous == its_name) name += fmt::format(":{}", declared_line);
    previous = &its_name;
    fmt::format_to(out, "FN:{},{}\n", function.line, name);
    fmt::format_to(std::back_inserter(counts), "FNDA:{},{}\n", function.calls, name);
    hit += function.calls != 0;
  }
  fmt::format_to(out, "{}FNF:{}\nFNH:{}\n", counts, file.functions.size(), hit);
}

void append_branches(std::string& text, const SourceFile& file) {
  const auto out = std::back_inserter(text);
  size_t hit = 0;
  for (const auto& [place, branch] : file.branches) {
    for (unsigned way = 0; const uint64_t count : {branch.not_taken, branch.taken}) {
      fmt::format_to(out, "BRDA:{},0,{},{}\n", place.first, 2 * place.second + way++,
                     was_reached(branch) ? std::to_string(count) : "-");
      hit += count != 0;
    }
  }
  fmt::format_to(out, "BRF:{}\nBRH:{}\n", 2 * file.branches.size(), hit);
}

void append_lines(std::string& text, const SourceFile& file) {
  const auto out = std::back_inserter(text);
  size_t hit = 0;
  for (const auto& [line, count] : file.lines) {
    fmt::format_to(out, "DA:{},{}\n", line, count);
    hit += count != 0;
  }
  fmt::format_to(out, "LF:{}\nLH:{}\n", file.lines.size(), hit);
}

}  // namespace

void append_record(std::string& text, std::string_view path, SourceFile file) {
  fit_functions_to_lines(file);
  drop_contradicting_branches(file);

  fmt::format_to(std::back_inserter(text), "TN:\nSF:{}\n", printable(path));
  append_functions(text, file);
  append_branches(text, file);
  append_lines(text, file);
  text += "end_of_record\n";
}

}  // namespace iptng::analysis::counts
