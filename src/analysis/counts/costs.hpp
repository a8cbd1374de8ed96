// Instructions and calls by function, source file or library.
#pragma once

#include "analysis/counts/reports.hpp"

namespace iptng::analysis::counts {

// What a row is about.
struct Subject {
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json_members() const;

  std::string name;
  std::string library{};  // Of a function, and of code that has no source file.
  std::string symbol{};   // Of a function, as in the binary.
  uint64_t start = 0;     // Tells static functions of one name apart.
  bool is_inlined = false;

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

Subject subject_of(Code& code, const symbols::FunctionMap::Span& function);

// A row for each subject that has run, in no particular order.
std::vector<Row> find_costs(const FoundCode& code, Grouping by, uint32_t threads);

}  // namespace iptng::analysis::counts
