// What counts as one function of a binary, and what it is called. Every report goes by this.
//
// A function is a symbol or, where there is none, an entry of the unwind tables. The cold part that
// a compiler has moved away from it belongs to it. Its entry is its identity, so static functions
// that share a name are not the same, and aliases are.
#pragma once

#include <mutex>
#include <unordered_map>

#include "symbols/binary.hpp"

namespace iptng::symbols {

// Any thread may use it. Its places are those of the table.
class FunctionMap {
 public:
  // The places from `start` up to `end`, which all have the same answer.
  struct Span {
    uint64_t start = 0;
    uint64_t end = 0;
    std::optional<uint64_t> entry{};  // Of the function. Nothing if none is known here.
    const Symbol* symbol = nullptr;   // At the entry, if it has one.
    bool is_cold_part = false;
  };

  // `binary` has the unwind tables. It is null for a list of symbols. Both must outlive the map.
  FunctionMap(const SymbolTable& table, Binary* binary) : table_(table), binary_(binary) {}

  Span at(uint64_t place);

  // The name to show. It has parameters only if the table has an overload of it.
  std::string name(const Symbol& symbol);

  // Whether a user may mean it by `pattern`: that is its name or an alias, mangled or not, with or
  // without parameters and template arguments, or a shell pattern for one without parameters.
  bool matches(const Symbol& symbol, const std::string& pattern);

  [[nodiscard]] const SymbolTable& table() const { return table_; }

 private:
  // A C++ symbol, in an order in which overloads are neighbours.
  struct Mangled {
    uint64_t head;          // A hash of the identifiers that it starts with.
    std::string_view tail;  // The rest.
    const Symbol* symbol;

    auto operator<=>(const Mangled&) const = default;
  };

  static std::optional<Mangled> split(const Symbol& symbol);
  Span without_symbol(uint64_t place, Span gap);
  const Symbol* whole_of(const Symbol& part);
  void find_wholes();
  bool is_overloaded(const Symbol& symbol);
  const Symbol* chooser_of(std::string_view name);

  const SymbolTable& table_;
  Binary* binary_;

  // Each is made when it is first needed.
  std::once_flag has_wholes_;
  std::unordered_map<const Symbol*, const Symbol*> wholes_;  // By their cold parts.
  std::once_flag has_mangled_;
  std::vector<Mangled> mangled_;
  std::once_flag has_choosers_;
  std::unordered_map<std::string_view, const Symbol*> choosers_;  // Without leading underscores.
};

// Whether `name` is `pattern`, or matches it as a shell's pattern.
bool matches(const std::string& name, const std::string& pattern);

// For a function without a symbol, as "libz.so.1+0x5a10": what addr2line or a disassembler would
// need to find it. `binary` may be null.
std::string name_by_place(std::string_view path, Binary* binary, uint64_t entry);

}  // namespace iptng::symbols
