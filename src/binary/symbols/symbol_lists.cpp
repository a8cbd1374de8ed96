// kallsyms and perf-PID.map.
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "symbols/perf_rules.hpp"

namespace iptng::symbols {
namespace {

constexpr size_t max_line_length = 1 << 16;  // Longer lines are cut.

template <class Visit>
void for_each_line(const std::string& path, const Visit& visit) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return;

  std::ifstream file(path);
  std::vector<char> buffer(max_line_length + 1);
  while (file.peek() != EOF) {
    file.get(buffer.data(), std::ssize(buffer));
    file.clear(file.rdstate() & std::ios::badbit);  // An empty line counts as a failure.
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');

    std::string_view line = buffer.data();
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    visit(line);
  }
}

// Takes a hex number and the space behind it off the front of `line`.
bool take_number(std::string_view& line, uint64_t& number) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  if (line.starts_with("0x") || line.starts_with("0X")) line.remove_prefix(2);
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number, 16);
  line.remove_prefix(static_cast<size_t>(end - line.data()));
  if (error != std::errc() || line.size() < 2) return false;
  line.remove_prefix(1);
  return true;
}

Symbol::Binding binding_of(char type) {
  if (type == 'W') return Symbol::Binding::weak;
  return type < 'a' ? Symbol::Binding::global : Symbol::Binding::local;
}

}  // namespace

// "ffffffffc0201000 t name\t[module]". A reader without privileges sees every address as 0.
SymbolTable read_kallsyms(const std::string& path) {
  const auto names = std::make_shared<Names>();
  std::vector<std::pair<Symbol, size_t>> listed;  // Each with a hash of its module.
  for_each_line(path, [&](std::string_view line) {
    Symbol symbol;
    if (!take_number(line, symbol.start) || symbol.start == 0 || line.size() < 3) return;
    const size_t type = std::string_view("TtWwDdBb").find(line[0]);
    if (type == std::string_view::npos) return;
    symbol.kind = type < 4 ? Symbol::Kind::function : Symbol::Kind::other;
    symbol.binding = binding_of(line[0]);
    line.remove_prefix(2);
    const size_t tab = std::min(line.find('\t'), line.size());
    symbol.linkage_name = names->keep(line.substr(0, tab));
    listed.emplace_back(symbol, std::hash<std::string_view>()(line.substr(tab)));
  });

  // A symbol reaches to the next, but the last of a module only into the page behind its own.
  constexpr uint64_t page_size = 4096;
  std::ranges::stable_sort(listed, {}, [](const auto& each) { return each.first.start; });
  PerfRules rules;
  for (size_t index = 0; index < listed.size(); ++index) {
    auto& [symbol, module] = listed[index];
    if (index + 1 != listed.size() && listed[index + 1].second != module) {
      symbol.size = std::min(listed[index + 1].first.start - symbol.start,
                             -symbol.start % page_size + page_size);
    }
    rules.add(symbol);
  }
  rules.settle();
  return std::move(rules).finish(names);
}

// "7f0012340000 1a0 any text".
SymbolTable read_perf_map(const std::string& path) {
  const auto names = std::make_shared<Names>();
  PerfRules rules;
  for_each_line(path, [&](std::string_view line) {
    Symbol symbol;
    if (!take_number(line, symbol.start) || !take_number(line, symbol.size)) return;
    symbol.linkage_name = names->keep(line);
    rules.add(symbol);
  });
  return std::move(rules).finish(names);
}

}  // namespace iptng::symbols
