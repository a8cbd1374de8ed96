#include "symbols/perf_rules.hpp"

#include <algorithm>
#include <tuple>

namespace iptng::symbols {
namespace {

constexpr uint64_t page_size = 4096;

// Higher is better.
auto rank(const Symbol& symbol) {
  const size_t underscores = std::min(symbol.name.find_first_not_of('_'), symbol.name.size());
  return std::tuple(symbol.size != 0, symbol.binding, ~underscores, symbol.name.size());
}

}  // namespace

bool PerfRules::Order::operator()(const Node& node, const Search& search) const {
  if (search.found == SymbolTable::Piece::nothing && node.symbol.covers(search.place)) {
    search.found = node.index;
  }
  return node.symbol.start <= search.place;
}

void PerfRules::settle() {
  if (tree_.empty()) return;
  for (auto node = tree_.begin(); node != tree_.end(); ++node) {
    Symbol& symbol = node->symbol;
    if (symbol.size != 0) continue;
    const auto next = std::next(node);
    symbol.size = next != tree_.end() ? next->symbol.start - symbol.start
                                      : -symbol.start % page_size + page_size;
  }

  auto best = tree_.begin();
  for (auto next = std::next(best); next != tree_.end(); next = std::next(best)) {
    if (next->symbol.start != best->symbol.start) {
      best = next;
    } else if (rank(next->symbol) > rank(best->symbol)) {
      best = tree_.erase(best);
    } else {
      tree_.erase(next);
    }
  }
}

SymbolTable PerfRules::finish() && {
  std::vector<Symbol> symbols;
  std::vector<uint64_t> borders;
  for (const Node& node : tree_) {
    node.index = symbols.size();
    borders.insert(borders.end(), {node.symbol.start, node.symbol.end()});
    symbols.push_back(std::move(node.symbol));  // The search needs only the numbers, which stay.
  }
  std::ranges::sort(borders);

  std::vector<SymbolTable::Piece> pieces;
  for (const uint64_t border : borders) {
    const Search search{border};
    std::ignore = tree_.lower_bound(search);
    if (pieces.empty() || pieces.back().symbol != search.found) {
      pieces.push_back({border, search.found});
    }
  }
  return {std::move(symbols), std::move(pieces)};
}

}  // namespace iptng::symbols
