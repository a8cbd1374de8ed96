// Names for ranges of code.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "symbols/names.hpp"

namespace iptng::symbols {

struct Symbol {
  enum class Binding : uint8_t { weak, local, global };
  enum class Kind : uint8_t { function, stub, other };  // A stub is an entry of the PLT.

  uint64_t start = 0;  // An offset in a Binary, or an address in a list of symbols.
  uint64_t size = 0;
  std::string_view linkage_name{};  // As in the file.
  Binding binding = Binding::global;
  Kind kind = Kind::function;
  bool is_chooser = false;  // An IFUNC, which runs once and picks the code for its name.
  uint32_t unit = 0;  // The same for the local symbols of one source file. 0 if it is not known.

  // Few of a file's names are ever shown, so each is demangled when it is first asked for. Without
  // `names` it is the linkage name.
  Names::Style style = Names::Style::as_perf;
  Names* names = nullptr;
  mutable const std::string* demangled = nullptr;

  // Without parameters.
  [[nodiscard]] std::string_view name() const {
    if (names == nullptr) return linkage_name;
    return names->demangle_once(linkage_name, style, demangled);
  }

  [[nodiscard]] uint64_t end() const { return size > ~start ? UINT64_MAX : start + size; }
  [[nodiscard]] bool covers(uint64_t place) const { return place >= start && place < end(); }
};

// Whether a programmer would sooner know the first of two aliases: "free" comes before
// "__libc_free" and "cfree", and "puts" before "_IO_puts".
bool is_plainer(const Symbol& a, const Symbol& b);

// It never changes, so pointers to its symbols last as long as it does and threads can share it.
class SymbolTable {
 public:
  // From `start` up to the next piece, the answer is all()[symbol].
  struct Piece {
    static constexpr size_t nothing = SIZE_MAX;

    uint64_t start;
    size_t symbol;
  };

  SymbolTable() = default;

  // Of several symbols that start at one place, keeps the plainest, with the others as its aliases.
  // Where symbols overlap, the one that starts last is found. `names` has those of the symbols.
  SymbolTable(std::vector<Symbol> symbols, std::shared_ptr<Names> names);

  // All three in order of their starts.
  SymbolTable(std::vector<Symbol> symbols, std::vector<Symbol> aliases, std::vector<Piece> pieces,
              std::shared_ptr<Names> names)
      : names_(std::move(names)),
        symbols_(std::move(symbols)),
        aliases_(std::move(aliases)),
        pieces_(std::move(pieces)) {}

  // The symbol that covers `place`, or null.
  [[nodiscard]] const Symbol* find(uint64_t place) const { return span_at(place).symbol; }

  // The same, with the places around it that have the same answer.
  struct Span {
    uint64_t start = 0;
    uint64_t end = 0;
    const Symbol* symbol = nullptr;
  };
  [[nodiscard]] Span span_at(uint64_t place) const;

  // In order of their starts.
  [[nodiscard]] std::span<const Symbol> all() const { return symbols_; }

  // The further names of those symbols, in the same order, and those of one of them.
  [[nodiscard]] std::span<const Symbol> aliases() const { return aliases_; }
  [[nodiscard]] std::span<const Symbol> aliases_of(const Symbol& symbol) const;

 private:
  std::shared_ptr<Names> names_;
  std::vector<Symbol> symbols_;
  std::vector<Symbol> aliases_;
  std::vector<Piece> pieces_;
};

// Lists of symbols in text files, by run-time address, as perf reads them. A file that cannot be
// read gives an empty table, and lines that make no sense are skipped.
SymbolTable read_kallsyms(const std::string& path);
SymbolTable read_perf_map(const std::string& path);  // Of a JIT compiler: /tmp/perf-PID.map.

}  // namespace iptng::symbols
