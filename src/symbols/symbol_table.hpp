// Names for ranges of code.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace iptng::symbols {

struct Symbol {
  enum class Binding : uint8_t { weak, local, global };
  enum class Kind : uint8_t { function, stub, other };  // A stub is an entry of the PLT.

  uint64_t start = 0;  // An offset in a Binary, or an address in a list of symbols.
  uint64_t size = 0;
  std::string name{};          // Demangled, without parameters.
  std::string linkage_name{};  // As in the file.
  Binding binding = Binding::global;
  Kind kind = Kind::function;

  [[nodiscard]] uint64_t end() const { return size > ~start ? UINT64_MAX : start + size; }
  [[nodiscard]] bool covers(uint64_t place) const { return place >= start && place < end(); }
};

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

  // Of several symbols that start at one place, keeps the name that a programmer would know. Where
  // symbols overlap, the one that starts last is found.
  explicit SymbolTable(std::vector<Symbol> symbols);

  // Both in order of their starts.
  SymbolTable(std::vector<Symbol> symbols, std::vector<Piece> pieces)
      : symbols_(std::move(symbols)), pieces_(std::move(pieces)) {}

  // The symbol that covers `place`, or null.
  [[nodiscard]] const Symbol* find(uint64_t place) const;

  // In order of their starts.
  [[nodiscard]] std::span<const Symbol> all() const { return symbols_; }

 private:
  std::vector<Symbol> symbols_;
  std::vector<Piece> pieces_;
};

// Lists of symbols in text files, by run-time address, as perf reads them. A file that cannot be
// read gives an empty table, and lines that make no sense are skipped.
SymbolTable read_kallsyms(const std::string& path);
SymbolTable read_perf_map(const std::string& path);  // Of a JIT compiler: /tmp/perf-PID.map.

}  // namespace iptng::symbols
