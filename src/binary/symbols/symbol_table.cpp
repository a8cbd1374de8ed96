#include "symbols/symbol_table.hpp"

#include <algorithm>
#include <tuple>

namespace iptng::symbols {
namespace {

auto obscurity(const Symbol& symbol) {
  return std::tuple(symbol.kind, symbol.name().find_first_not_of('_'),
                    symbol.binding == Symbol::Binding::local, symbol.name().size(),
                    symbol.binding == Symbol::Binding::weak, symbol.linkage_name);
}

}  // namespace

bool is_plainer(const Symbol& a, const Symbol& b) { return obscurity(a) < obscurity(b); }

SymbolTable::SymbolTable(std::vector<Symbol> symbols, std::shared_ptr<Names> names)
    : names_(std::move(names)), symbols_(std::move(symbols)) {
  // Most are in order already.
  const auto rest = std::ranges::is_sorted_until(symbols_, {}, &Symbol::start);
  std::ranges::stable_sort(rest, symbols_.end(), {}, &Symbol::start);
  std::ranges::inplace_merge(symbols_, rest, {}, &Symbol::start);
  auto kept = symbols_.begin();
  for (auto next = kept; next != symbols_.end(); ++kept) {
    *kept = *next;
    for (++next; next != symbols_.end() && next->start == kept->start; ++next) {
      if (next->linkage_name == kept->linkage_name) continue;  // It is in both tables of a file.
      aliases_.push_back(*next);
      if (is_plainer(*next, *kept)) std::swap(*kept, aliases_.back());
    }
  }
  symbols_.erase(kept, symbols_.end());
  pieces_.reserve(2 * symbols_.size());

  std::vector<size_t> open;  // Symbols that have started, the innermost last.
  const auto close_up_to = [&](uint64_t place) {
    while (!open.empty() && symbols_[open.back()].end() <= place) {
      const uint64_t end = symbols_[open.back()].end();
      while (!open.empty() && symbols_[open.back()].end() <= end) open.pop_back();
      pieces_.push_back({end, open.empty() ? Piece::nothing : open.back()});
    }
  };
  for (size_t index = 0; index < symbols_.size(); ++index) {
    close_up_to(symbols_[index].start);
    open.push_back(index);
    pieces_.push_back({symbols_[index].start, index});
  }
  close_up_to(UINT64_MAX);
}

std::span<const Symbol> SymbolTable::aliases_of(const Symbol& symbol) const {
  return {std::ranges::lower_bound(aliases_, symbol.start, {}, &Symbol::start),
          std::ranges::upper_bound(aliases_, symbol.start, {}, &Symbol::start)};
}

SymbolTable::Span SymbolTable::span_at(uint64_t place) const {
  const auto next = std::ranges::upper_bound(pieces_, place, {}, &Piece::start);
  const uint64_t end = next != pieces_.end() ? next->start : UINT64_MAX;
  if (next == pieces_.begin()) return {0, end};
  const auto [start, symbol] = next[-1];
  return {start, end, symbol != Piece::nothing ? &symbols_[symbol] : nullptr};
}

}  // namespace iptng::symbols
