// The names that `perf script` gives to addresses.
//
// perf gives a symbol without a size everything up to the next one, and only then drops aliases. So
// symbols overlap: in most programs `_init` covers the whole PLT. perf keeps them in a red-black
// tree, and answers with the first one on the way down that covers the address. To give the same
// answers, we make the same changes to a std::multiset, which is such a tree, and watch its search.
#pragma once

#include <set>

#include "symbols/symbol_table.hpp"

namespace iptng::symbols {

class PerfRules {
 public:
  void add(Symbol symbol) { tree_.insert({std::move(symbol)}); }

  // Gives sizes to the symbols that have none, and keeps one of those that start at each place.
  void settle();

  [[nodiscard]] bool empty() const { return tree_.empty(); }
  SymbolTable finish() &&;

 private:
  struct Node {
    mutable Symbol symbol;  // Its start never changes.
    mutable size_t index = 0;
  };

  struct Search {
    uint64_t place;
    mutable size_t found = SymbolTable::Piece::nothing;
  };

  struct Order {
    using is_transparent = void;
    bool operator()(const Node& a, const Node& b) const { return a.symbol.start < b.symbol.start; }
    bool operator()(const Node& node, const Search& search) const;
  };

  std::multiset<Node, Order> tree_;
};

}  // namespace iptng::symbols
