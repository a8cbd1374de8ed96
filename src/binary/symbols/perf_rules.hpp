// The names that `perf script` gives to addresses.
//
// perf gives a symbol without a size everything up to the next one, and only then drops aliases.
// And a label may lie within a function, so symbols can overlap. perf keeps them in a red-black
// tree, and answers with the first one on the way down that covers the address. To give the same
// answers, we make the same changes to a std::multiset, which is such a tree, and watch its search.
#pragma once

#include <memory_resource>
#include <set>

#include "symbols/symbol_table.hpp"

namespace iptng::symbols {

class PerfRules {
 public:
  void add(const Symbol& symbol) {
    tree_.insert({symbol.start, symbol.size, symbols_.size()});
    symbols_.push_back(symbol);
  }

  // Gives sizes to the symbols that have none, and keeps one of those that start at each place.
  void settle();

  // Null if there is none. It lasts until the next add().
  [[nodiscard]] const Symbol* starting_at(uint64_t place) const;

  // Cuts the last symbol before `place` short, if it reaches that far. `_init` has no size, and
  // would cover the PLT.
  void end_symbol_before(uint64_t place);

  // `names` has those of the symbols.
  SymbolTable finish(std::shared_ptr<Names> names) &&;

 private:
  // It is small, so that the tree fits in the processor's cache.
  struct Node {
    uint64_t start;
    mutable uint64_t size;
    mutable size_t index;  // In symbols_, and in the end in the table.
  };

  struct Search {
    uint64_t place;
    mutable size_t found = SymbolTable::Piece::nothing;
  };

  struct Order {
    using is_transparent = void;
    bool operator()(const Node& a, const Node& b) const { return a.start < b.start; }
    bool operator()(const Node& node, const Search& search) const;
  };

  std::vector<Symbol> symbols_;
  std::vector<Symbol> aliases_;  // Those that were dropped.
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::multiset<Node, Order> tree_{&memory_};
};

}  // namespace iptng::symbols
