#include "symbols/perf_rules.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace iptng::symbols {
namespace {

// Higher is better.
auto rank(const Symbol& symbol, uint64_t size) {
  const std::string_view name = symbol.name();
  const size_t underscores = std::min(name.find_first_not_of('_'), name.size());
  return std::tuple(size != 0, symbol.binding, ~underscores, name.size());
}

}  // namespace

bool PerfRules::Order::operator()(const Node& node, const Search& search) const {
  if (search.found == SymbolTable::Piece::nothing &&
      Symbol{node.start, node.size}.covers(search.place)) {
    search.found = node.index;
  }
  return node.start <= search.place;
}

void PerfRules::settle() {
  constexpr uint64_t page_size = 4096;
  if (tree_.empty()) return;
  for (auto node = tree_.begin(); node != tree_.end(); ++node) {
    if (node->size != 0) continue;
    const auto next = std::next(node);
    node->size =
        next != tree_.end() ? next->start - node->start : -node->start % page_size + page_size;
  }

  const auto rank_of = [&](const Node& node) { return rank(symbols_[node.index], node.size); };
  auto best = tree_.begin();
  for (auto next = std::next(best); next != tree_.end(); next = std::next(best)) {
    if (next->start != best->start) {
      best = next;
    } else if (rank_of(*next) > rank_of(*best)) {
      aliases_.push_back(symbols_[best->index]);
      best = tree_.erase(best);
    } else {
      aliases_.push_back(symbols_[next->index]);
      tree_.erase(next);
    }
  }
}

const Symbol* PerfRules::starting_at(uint64_t place) const {
  const auto node = tree_.find(Node{place, 0, 0});
  return node != tree_.end() ? &symbols_[node->index] : nullptr;
}

void PerfRules::end_symbol_before(uint64_t place) {
  auto node = tree_.lower_bound(Node{place, 0, 0});
  if (node == tree_.begin()) return;
  --node;
  node->size = std::min(node->size, place - node->start);
}

SymbolTable PerfRules::finish(std::shared_ptr<Names> names) && {
  using Piece = SymbolTable::Piece;
  std::vector<Symbol> symbols;
  symbols.reserve(tree_.size());
  for (const Node& node : tree_) {
    symbols.push_back(symbols_[std::exchange(node.index, symbols.size())]);
    symbols.back().size = node.size;
  }

  // The shape of the tree matters only within a group of symbols that overlap.
  std::vector<Piece> pieces;
  pieces.reserve(2 * symbols.size());
  std::vector<uint64_t> borders;
  for (size_t first = 0, next = 0; first != symbols.size(); first = next) {
    uint64_t end = 0;
    borders.clear();
    for (; next == first ||
           (next != symbols.size() &&
            (symbols[next].start < end || symbols[next].start == symbols[first].start));
         ++next) {
      end = std::max(end, symbols[next].end());
      borders.insert(borders.end(), {symbols[next].start, symbols[next].end()});
    }
    if (next == first + 1) {
      pieces.insert(pieces.end(), {Piece{symbols[first].start, first}, Piece{end, Piece::nothing}});
      continue;
    }
    std::ranges::sort(borders);
    for (const uint64_t border : borders) {
      const Search search{border};
      std::ignore = tree_.lower_bound(search);
      if (pieces.empty() || pieces.back().symbol != search.found)
        pieces.push_back({border, search.found});
    }
  }
  std::ranges::stable_sort(aliases_, {}, &Symbol::start);
  return {std::move(symbols), std::move(aliases_), std::move(pieces), std::move(names)};
}

}  // namespace iptng::symbols
