// Which inlined function each instruction of a function comes from.
//
// A function's code is cut into *pieces*, in each of which that stays the same. The replay then
// takes each piece for a function, and reports the branches that leave one or that follow a fall
// out of one. Between two of those, the thread has run through adjacent pieces, whose lengths are
// known. So every instruction is charged to the right one, at no cost for the branches inside.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "analysis/calls/function.hpp"
#include "symbols/function_map.hpp"

namespace iptng::analysis::calls {

// What the name of an inlined function ends in.
inline constexpr std::string_view inlined_mark = " (inlined)";

// One inlined copy of a function.
struct Scope {
  static constexpr uint8_t max_depth = 64;  // Deeper ones are part of their callers.

  Name name;
  const Scope* caller;  // Null if that is a real function.
  uint8_t depth;        // From 1.
};

// Those of one function are adjacent in memory, as they are in its code.
struct Piece : Function {
  [[nodiscard]] bool starts(const Scope& each) const {
    return (entries >> (each.depth - 1) & 1) != 0;
  }

  [[nodiscard]] bool is_in(const Scope& outer) const {
    const Scope* each = scope;
    while (each != nullptr && each != &outer) each = each->caller;
    return each != nullptr;
  }

  const Function* whole = nullptr;
  const Scope* scope = nullptr;  // Null in the function's own code.
  const Piece* first = nullptr;  // Of those that are adjacent.
  uint64_t entries = 0;          // For each depth, whether a call of that scope starts here.
  uint32_t before = 0;           // The instructions in the pieces before it.
  uint32_t instructions = 0;
};

// Any thread may use it.
class Inlining {
 public:
  struct Position {
    const Piece* piece = nullptr;  // Null if nothing is inlined around it.
    uint32_t before = 0;           // The instructions of the piece that precede it.
  };

  using NameOf = std::function<Name(symbols::Binary&, const symbols::SourceFunction&)>;

  using NameOfLine = std::function<Name(symbols::Binary&, const symbols::SourceLine&)>;

  // With `name_of_line`, each source line is a scope too, which is never called.
  explicit Inlining(NameOf name_of, NameOfLine name_of_line = nullptr)
      : name_of_(std::move(name_of)), name_of_line_(std::move(name_of_line)) {}

  // `span` is a part of `function`, and has the offset.
  Position at(symbols::Binary& binary, const symbols::FunctionMap::Span& span,
              const Function& function, uint64_t offset);

 private:
  struct Body {
    std::vector<Piece> pieces;
    std::vector<uint32_t> offsets;  // Of each instruction, from the start.
  };

  Body read(symbols::Binary& binary, const symbols::FunctionMap::Span& span,
            const Function& function);
  const Scope* scope_of(symbols::Binary& binary, const symbols::SourceFunction* source);
  const Scope* scope_of_line(symbols::Binary& binary, const Scope* outer,
                             const symbols::SourceLine& source);
  void mark_entries(Body& body, uint64_t start, uint64_t end);

  NameOf name_of_;
  NameOfLine name_of_line_;
  std::mutex mutex_;
  std::map<std::pair<const symbols::Binary*, uint64_t>, Body> bodies_;
  std::unordered_map<const symbols::SourceFunction*, const Scope*> scopes_;
  std::unordered_map<const Scope*, uint64_t> entry_offsets_;
  std::map<std::pair<const Scope*, Name>, const Scope*> lines_;
  std::deque<Scope> stored_;
};

}  // namespace iptng::analysis::calls
