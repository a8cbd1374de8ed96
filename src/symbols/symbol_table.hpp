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
  std::string name;          // As perf prints it: demangled, without parameters.
  std::string linkage_name;  // As in the file.
  Binding binding = Binding::global;
  Kind kind = Kind::function;
};

// It never changes, so pointers to its symbols last as long as it does and threads can share it.
class SymbolTable {
 public:
  SymbolTable() = default;

  // Follows perf: a symbol of size 0 reaches to the next, and of several at one place one is kept.
  explicit SymbolTable(std::vector<Symbol> symbols);

  // The symbol that covers `place`, or null.
  [[nodiscard]] const Symbol* find(uint64_t place) const;

  // In order of their starts.
  [[nodiscard]] std::span<const Symbol> all() const { return symbols_; }

 private:
  std::vector<Symbol> symbols_;
  std::vector<uint64_t> starts_;
};

// Lists of symbols in text files, by run-time address. A file that cannot be read gives an empty
// table, and lines that make no sense are skipped.
SymbolTable read_kallsyms(const std::string& path);
SymbolTable read_perf_map(const std::string& path);  // As JIT compilers write to /tmp/perf-PID.map.

}  // namespace iptng::symbols
