// What counts as one function, and what it is called.
#include <fmt/core.h>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "support/text.hpp"
#include "symbols/function_map.hpp"

namespace iptng::test {
namespace {

using namespace symbols;

// Functions of 16 bytes each. A name that starts with `=` is an alias of the one before.
// `copy` and `__copy_chk` are IFUNCs.
class Listed {
 public:
  Listed(std::initializer_list<std::string_view> linkage_names)
      : table_(table_of(linkage_names)), map_(table_, nullptr) {}

  // For each but the aliases, the name of the function that it belongs to.
  std::vector<std::string> names() {
    std::vector<std::string> names;
    for (const Symbol& symbol : table_.all())
      names.push_back(map_.name(*map_.at(symbol.start).symbol));
    return names;
  }

  // The numbers of the functions that a pattern selects.
  std::string selected_by(const std::string& pattern) {
    std::string numbers;
    for (const Symbol& symbol : table_.all()) {
      if (map_.matches(symbol, pattern)) append(numbers, std::to_string(symbol.start / 16));
    }
    return numbers;
  }

 private:
  static SymbolTable table_of(std::initializer_list<std::string_view> linkage_names) {
    const auto names = std::make_shared<Names>();
    std::vector<Symbol> symbols;
    for (uint64_t start = 0; std::string_view name : linkage_names) {
      const bool is_alias = name.starts_with('=');
      start += is_alias ? 0 : 16;
      name.remove_prefix(is_alias ? 1 : 0);
      symbols.push_back(
          {.start = start,
           .size = 16,
           .linkage_name = name,
           .binding = name.starts_with("go.") ? Symbol::Binding::global : Symbol::Binding::local,
           .is_chooser = name == "copy" || name == "__copy_chk",
           .style = Names::Style::plain,
           .names = names.get()});
    }
    return {std::move(symbols), names};
  }

  SymbolTable table_;
  FunctionMap map_;
};

using Words = std::vector<std::string>;

}  // namespace

TEST_CASE("only overloads are shown with their parameters") {
  CHECK(Listed{"_Z1fi", "_Z1gi", "_Z1fIiEvT_", "_Z1f1A", "_Z1gi.isra.0"}.names() ==
        Words{"f(int)", "g", "f<int>", "f(A)", "g"});
  CHECK(Listed{"_ZNK1AIiE3getEv", "_ZN1AIiE3setEi", "_ZN1AIiE3getEv", "_ZN1AIlE3getEv"}.names() ==
        Words{"A<int>::get() const", "A<int>::set", "A<int>::get()", "A<long>::get"});
  CHECK(Listed{"_ZN1AC1Ei", "_ZN1AC2Ei", "_ZN1AC2Ev", "_ZN1AD0Ev", "_ZN1AD2Ev"}.names() ==
        Words{"A::A(int)", "A::A(int)", "A::A()", "A::~A", "A::~A"});
  CHECK(Listed{"_ZL1fv", "_Z1fi@@V1", "_ZlsR1Ai", "_ZlsR1Ad"}.names() ==
        Words{"f()", "f(int)", "operator<<(A&, int)", "operator<<(A&, double)"});
}

TEST_CASE("a cold part belongs to its function, under whichever alias") {
  CHECK(Listed{"_IO_puts.cold", "_Z1fd.cold", "g.part.0.cold.2", "_IO_puts", "=puts", "_Z1fi",
               "_Z1fd", "g.part.0"}
            .names() ==
        Words{"puts", "f(double)", "g.part.0", "puts", "f(int)", "f(double)", "g.part.0"});
  CHECK(Listed{"lost.cold", "go", "go.cold", "main", "main.colder"}.names() ==
        Words{"lost.cold", "go", "go.cold", "main", "main.colder"});
}

TEST_CASE("any name of a function selects it") {
  Listed functions{"__strdup",    "=strdup@@V1",         "_Z1fPc",         "_Z1fPKc",
                   "work.isra.0", "_ZN1AIiE3getB3tagEv", "main.(*T).Close"};
  const auto [pattern, numbers] = GENERATE(table<std::string, std::string>({
      {"strdup", "1"},
      {"__strdup", "1"},
      {"__s*", "1"},
      {"f", "2 3"},
      {"_Z1fPc", "2"},
      {"_Z1f*", "2 3"},
      {"f(char*)", "2"},
      {"f(char const *)", "3"},
      {"*char*", ""},
      {"*Pc", ""},
      {"work", "4"},
      {"work.isra.0", "4"},
      {"A::get", "5"},
      {"A<int>::*", "5"},
      {"main.(*T).Close", "6"},
      {"main", ""},
  }));
  CAPTURE(pattern);
  CHECK(functions.selected_by(pattern) == numbers);
}

TEST_CASE("the name of an IFUNC selects the variants that it chooses from") {
  Listed functions{
      "copy",       "__copy_chk", "__move_avx2_erms", "=__copy_avx2_erms", "__copy_chk_avx2",
      "__copyright"};
  CHECK(functions.selected_by("copy") == "1 3");
  CHECK(functions.selected_by("__copy_chk") == "2 4");
}

TEST_CASE("static functions of one name each have their own cold part, also when stripped") {
  Scratch scratch;
  const char* const library = IPTNG_SAMPLES "whole-5.so";
  REQUIRE(run({IPTNG_OBJCOPY, "--strip-all", library, scratch.path("lib.so")}).status == 0);
  Binary named({library});
  Binary stripped({scratch.path("lib.so")});
  std::vector<uint64_t> wholes;
  std::vector<uint64_t> parts;
  for (const Symbol& symbol : named.symbols().all()) {
    if (symbol.name() == "twin") wholes.push_back(symbol.start);
    if (symbol.name() == "twin.cold") parts.push_back(symbol.start);
  }
  REQUIRE(wholes.size() == 2);
  REQUIRE(parts.size() == 2);

  for (Binary* const binary : {&named, &stripped}) {
    FunctionMap map(binary->symbols(), binary);
    for (const size_t unit : {0U, 1U}) {
      const FunctionMap::Span part = map.at(parts[unit] + 1);
      CHECK(part.entry == wholes[unit]);
      CHECK(part.is_cold_part);
      CHECK(std::pair(part.start, part.end) == std::pair(parts[unit], parts[unit] + 3));
      CHECK((part.symbol != nullptr) == (binary == &named));
      CHECK(map.at(wholes[unit] + 1).entry == wholes[unit]);
    }
    CHECK_FALSE(map.at(0).entry);
    const uint64_t fini = named.symbols().all().back().start;  // It has no unwind table.
    CHECK(map.at(fini + 1).entry == fini);
  }
  CHECK(name_by_place("/opt/lib.so", &stripped, wholes[0]) ==
        fmt::format("lib.so+{:#x}", *named.address_of(wholes[0])));
}

}  // namespace iptng::test
