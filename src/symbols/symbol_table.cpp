#include "symbols/symbol_table.hpp"

#include <algorithm>
#include <tuple>

#include "symbols/unique.hpp"

namespace iptng::symbols {
namespace {

// Lower is better: "free" before "__libc_free" and "cfree", and "puts" before "_IO_puts".
auto obscurity(const Symbol& symbol) {
  return std::tuple(symbol.kind, symbol.name.find_first_not_of('_'),
                    symbol.binding == Symbol::Binding::local, symbol.name.size(),
                    symbol.binding == Symbol::Binding::weak, std::string_view(symbol.linkage_name));
}

}  // namespace

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
  std::ranges::sort(symbols_, [](const Symbol& a, const Symbol& b) {
    return a.start != b.start ? a.start < b.start : obscurity(a) < obscurity(b);
  });
  keep_first_of_each(symbols_, &Symbol::start);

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

const Symbol* SymbolTable::find(uint64_t place) const {
  const auto next = std::ranges::upper_bound(pieces_, place, {}, &Piece::start);
  if (next == pieces_.begin() || next[-1].symbol == Piece::nothing) return nullptr;
  return &symbols_[next[-1].symbol];
}

}  // namespace iptng::symbols
