// Finds functions by their symbols, or else by the unwind tables, or else by being called.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analysis/calls/inlining.hpp"
#include "analysis/dsos.hpp"
#include "replay/pair_table.hpp"
#include "symbols/function_map.hpp"

namespace iptng::analysis::calls {

// Where a frame's name comes from.
struct Origin {
  enum class Kind : uint8_t { function, inlined, line };

  Kind kind = Kind::function;
  const Dso* dso = nullptr;
  std::string_view symbol{};  // As in the binary.
  uint64_t entry = 0;         // Of a function that is not inlined.
  std::string_view file{};    // Of a line, or of the declaration of an inlined function.
  uint32_t line = 0;

  auto operator<=>(const Origin&) const = default;
};

// One Function for each in a recording, whichever thread finds it first.
class Functions {
 public:
  enum class Inlined : uint8_t { hidden, shown, selectable };

  // With origins, two functions never share a Name. With those of lines, each source line is a
  // frame of its own, as if it were inlined in its function.
  enum class Origins : uint8_t { none, of_functions, of_lines };

  // `patterns` are those by which the user asks for functions.
  explicit Functions(std::vector<std::string> patterns = {}, Inlined inlined = Inlined::hidden,
                     Origins origins = Origins::none);

  // Null if inlined functions are hidden.
  Inlining* inlining() { return inlined_ != Inlined::hidden ? &inlining_ : nullptr; }

  // Null if nothing can name its code.
  symbols::FunctionMap* map_of(Dsos& dsos, const Dso& dso);

  // For after the replay. It has no Dso for a frame such as [syscall].
  [[nodiscard]] Origin origin_of(Name name) const;

  const Function* named(const Dso& dso, symbols::FunctionMap& map, const symbols::Symbol& symbol);
  const Function* nameless(const Place& entry, bool has_extent);

  // Whether a pattern matches this name, or another name of the function that has it.
  bool is_asked_for(Name name);

  // Whether a function that has been found is shown by a name that matches one of the patterns.
  bool has_name(const std::string& pattern);

  // The binaries in which functions have been looked for.
  struct Found {
    const Dso* dso = nullptr;
    symbols::FunctionMap* map = nullptr;
    std::vector<const symbols::Symbol*> symbols{};  // Those that the trace has reached.
  };
  std::vector<Found> found();

 private:
  // Without symbols, a damaged trace could make up any number.
  static constexpr size_t max_nameless = 1 << 20;

  [[nodiscard]] bool matches(const std::string& name) const;
  Name intern(std::string name, bool is_asked_for);
  Name intern(std::string name, bool is_asked_for, const Origin& origin);

  Name name_inlined(symbols::Binary& binary, const symbols::SourceFunction& function);
  Name name_line(symbols::Binary& binary, const symbols::SourceLine& source);

  std::vector<std::string> patterns_;
  Inlined inlined_;
  bool has_origins_;
  Inlining inlining_;
  std::mutex mutex_;
  // Two functions can share a name, and only one of them an alias that is asked for.
  std::unordered_set<std::string> names_;
  std::unordered_set<std::string> names_asked_for_;
  std::map<const symbols::SymbolTable*,
           std::pair<const Dso*, std::unique_ptr<symbols::FunctionMap>>>
      maps_;
  std::map<Origin, std::string> names_by_origin_;
  std::unordered_map<Name, const Origin*> origins_;
  std::map<const symbols::Binary*, const Dso*> owners_;
  std::unordered_map<const symbols::Symbol*, Function> named_;
  std::map<std::pair<const Dso*, uint64_t>, Function> nameless_;
};

// Whether a user may mean an inlined function by `pattern`. `name` is its demangled one.
bool is_meant_by(const symbols::SourceFunction& function, const std::string& name,
                 const std::string& pattern);

// Looks addresses up, for one thread of ours.
class FunctionFinder {
 public:
  FunctionFinder(Dsos& dsos, Functions& functions) : locator_(dsos), functions_(functions) {}

  void look_at(const recording::View& view) { locator_.look_at(view); }

  Spot at(uint64_t address) {
    const Place place = place_of(address);
    return spots_.at(place, [&] { return look_up(place); });
  }

  // Without a piece unless inlined functions are shown.
  Inlining::Position position_at(uint64_t address, const Spot& spot);

  // For a target of a call that is in no known function: there is always one.
  const Function* callee_at(uint64_t address);

 private:
  Place place_of(uint64_t address);
  Spot look_up(const Place& place);

  Locator locator_;
  Functions& functions_;
  std::unordered_map<const Dso*, symbols::FunctionMap*> maps_;
  replay::PairTable<const symbols::Symbol*, const Dso*, const Function*> named_;
  PlaceMemo<Spot, 1 << 9> spots_;  // A small one, since the replay remembers most of them.
  PlaceMemo<const Function*, 1 << 9> nameless_;  // By their entries.
  PlaceMemo<const Function*> callees_;
  PlaceMemo<Inlining::Position, 1 << 9> positions_;
};

}  // namespace iptng::analysis::calls
