// The functions of one compilation unit with their inlined copies, and which of them is where.
#pragma once

#include <deque>
#include <functional>

#include "symbols/dwarf/code_ranges.hpp"
#include "symbols/names.hpp"
#include "symbols/source.hpp"

namespace iptng::symbols {

class UnitFunctions {
 public:
  // What it takes to read a unit.
  struct Context {
    const Layout& layout;
    CodeRanges ranges;
    bool copies_names;  // The unit's file is about to be closed.
    Names& names;
    StepBudget& budget;

    // The path of a file by its number in the list of a unit, which may be another than this one.
    std::function<std::string_view(Dwarf_CU*, uint64_t)> path_of;
  };

  UnitFunctions(Dwarf_Die& unit, const Context& context);

  // Each comes after its caller.
  [[nodiscard]] const std::deque<SourceFunction>& all() const { return functions_; }

  // The innermost at an address, or null.
  [[nodiscard]] const SourceFunction* at(uint64_t address) const;

 private:
  class Reader;

  // From `start` up to the next piece.
  struct Piece {
    uint64_t start;
    const SourceFunction* function;
  };

  std::deque<SourceFunction> functions_;
  std::vector<Piece> pieces_;
};

}  // namespace iptng::symbols
