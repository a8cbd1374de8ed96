#include "symbols/function_map.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_set>

namespace iptng::symbols {
namespace {

// Of the neighbours that have the same name and parameters, such as clones, so many are passed.
constexpr ptrdiff_t max_namesakes = 16;

// Go's main.cold is an ordinary function, and is not local.
std::optional<std::string_view> name_of_whole(const Symbol& part) {
  if (part.binding != Symbol::Binding::local) return {};
  return whole_of_cold_part(part.linkage_name);
}

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

std::string signature_of(const Symbol& symbol) {
  return symbol.names != nullptr
             ? symbol.names->demangle(without_version(symbol.linkage_name), Detail::signature)
             : std::string(symbol.linkage_name);
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

// Mangled names and parameters are full of letters and stars that no pattern is meant for.
bool has_name(const Symbol& symbol, const std::string& pattern) {
  if (pattern == symbol.linkage_name || matches(std::string(symbol.name()), pattern)) return true;
  if (symbol.kind == Symbol::Kind::stub) return false;
  const std::string_view mangled = without_version(symbol.linkage_name);
  if (pattern == original_of_clone(mangled) ||
      pattern == without_template_arguments(symbol.name())) {
    return true;
  }
  if (pattern.starts_with("_Z") || pattern.starts_with("_R")) {
    return matches(std::string(mangled), pattern);
  }
  return pattern.find('(') != std::string::npos &&
         without_spaces(signature_of(symbol)) == without_spaces(pattern);
}

}  // namespace

FunctionMap::Span FunctionMap::at(uint64_t place) {
  const auto [start, end, symbol] = table_.span_at(place);
  if (symbol == nullptr) return without_symbol(place, {start, end});
  if (const Symbol* const whole = whole_of(*symbol)) return {start, end, whole->start, whole, true};
  return {start, end, symbol->start, symbol};
}

FunctionMap::Span FunctionMap::without_symbol(uint64_t place, Span gap) {
  if (binary_ == nullptr) return gap;
  const std::span<const Extent> extents = binary_->extents();
  const auto next = std::ranges::upper_bound(extents, place, {}, &Extent::start);
  if (next != extents.end()) gap.end = std::min(gap.end, next->start);
  if (next == extents.begin()) return gap;

  const auto [start, size, entry] = next[-1];
  if (place - start >= size) return {std::max(gap.start, start + size), gap.end};
  const Symbol* const symbol = table_.find(entry);
  return {std::max(gap.start, start), start + std::min(gap.end - start, size), entry,
          symbol != nullptr && symbol->start == entry ? symbol : nullptr, entry != start};
}

const Symbol* FunctionMap::whole_of(const Symbol& part) {
  if (!name_of_whole(part)) return nullptr;
  std::call_once(has_wholes_, [this] { find_wholes(); });
  const auto found = wholes_.find(&part);
  return found != wholes_.end() ? found->second : nullptr;
}

// A cold part may be named after any alias. Of static functions with that name, it belongs to the
// one from its own source file, and if that is not known, to the last one before it.
void FunctionMap::find_wholes() {
  std::unordered_set<std::string_view> wanted;
  for (const Symbol& part : table_.all()) {
    if (const auto name = name_of_whole(part)) wanted.insert(*name);
  }
  using Candidate = std::tuple<std::string_view, uint32_t, uint64_t>;
  std::vector<Candidate> candidates;
  for (const std::span<const Symbol> symbols : {table_.all(), table_.aliases()}) {
    for (const Symbol& symbol : symbols) {
      const std::string_view name = without_version(symbol.linkage_name);
      if (wanted.contains(name)) candidates.emplace_back(name, symbol.unit, symbol.start);
    }
  }
  std::ranges::sort(candidates);

  const auto start_of = [&](std::string_view name, uint32_t unit, uint64_t place) {
    const auto first = std::ranges::lower_bound(candidates, Candidate(name, unit, 0));
    const auto beyond = std::ranges::upper_bound(candidates, Candidate(name, unit, UINT64_MAX));
    if (first == beyond) return std::optional<uint64_t>();
    const auto next = std::lower_bound(first + 1, beyond, Candidate(name, unit, place));
    return std::optional(std::get<2>(next[-1]));
  };
  for (const Symbol& part : table_.all()) {
    const auto name = name_of_whole(part);
    if (!name) continue;
    auto start = start_of(*name, part.unit, part.start);
    if (!start) start = start_of(*name, 0, part.start);
    const Symbol* const whole = start ? table_.find(*start) : nullptr;
    if (whole != nullptr && whole != &part && whole->start == start) wholes_[&part] = whole;
  }
}

// Finding overloads by their demangled names would take longer than all else in a short run. But
// their mangled names are equal up to the parameters, apart from marks such as `const` in front:
// _ZN4shop5priceEi and _ZNK4shop5priceEd. So only neighbours in that order need to be demangled.
std::optional<FunctionMap::Mangled> FunctionMap::split(const Symbol& symbol) {
  std::string_view rest = symbol.linkage_name;
  const auto take = [&](std::string_view text) {
    const bool is_there = rest.starts_with(text);
    if (is_there) rest.remove_prefix(text.size());
    return is_there;
  };
  if (symbol.kind != Symbol::Kind::function || !take("_Z")) return {};
  const bool is_nested = take("N");
  while (is_nested && (take("K") || take("V") || take("R") || take("O"))) {
  }
  take("St");

  uint64_t head = 0;
  for (bool goes_on = true; goes_on; goes_on = is_nested) {
    take("L");  // It is static.
    size_t size = 0;
    const char* const name = std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr;
    rest.remove_prefix(static_cast<size_t>(name - rest.data()));
    if (size == 0 || size > rest.size()) break;
    head = 31 * head + std::hash<std::string_view>()(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  // Template arguments and tags are part of the name, and would sort among the parameters.
  if (rest.starts_with('I') || rest.starts_with('B')) ++head;
  return Mangled{head, rest, &symbol};
}

bool FunctionMap::is_overloaded(const Symbol& symbol) {
  const auto own = split(symbol);
  if (!own) return false;
  std::call_once(has_mangled_, [this] {
    for (const Symbol& each : table_.all()) {
      if (const auto mangled = split(each)) mangled_.push_back(*mangled);
    }
    std::ranges::sort(mangled_);
  });

  const ptrdiff_t here = std::ranges::lower_bound(mangled_, *own) - mangled_.begin();
  for (const ptrdiff_t step : {-1, 1}) {
    for (ptrdiff_t at = here + step;
         at >= 0 && at < std::ssize(mangled_) && std::abs(at - here) <= max_namesakes; at += step) {
      const auto& [head, tail, other] = mangled_[static_cast<size_t>(at)];
      if (head != own->head) break;
      if (whole_of_cold_part(other->linkage_name)) continue;
      if (other->name() != symbol.name()) break;
      if (signature_of(*other) != signature_of(symbol)) return true;
    }
  }
  return false;
}

std::string FunctionMap::name(const Symbol& symbol) {
  return is_overloaded(symbol) ? signature_of(symbol) : std::string(symbol.name());
}

// The symbol strlen is a chooser, and calls of strlen go to __strlen_avx2 or the like. Nothing but
// the C library's way of naming says so.
const Symbol* FunctionMap::chooser_of(std::string_view name) {
  constexpr size_t max_length = 64;
  if (!name.starts_with("__") || name.size() > max_length) return nullptr;
  std::call_once(has_choosers_, [this] {
    for (const std::span<const Symbol> symbols : {table_.all(), table_.aliases()}) {
      for (const Symbol& symbol : symbols) {
        if (!symbol.is_chooser) continue;
        const std::string_view its = without_version(symbol.linkage_name);
        choosers_.emplace(its.substr(std::min(its.find_first_not_of('_'), its.size())),
                          table_.find(symbol.start));
      }
    }
  });
  name.remove_prefix(2);
  for (size_t end = 0; (end = name.rfind('_')) != std::string_view::npos;) {
    name = name.substr(0, end);
    if (const auto found = choosers_.find(name); found != choosers_.end()) return found->second;
  }
  return nullptr;
}

bool FunctionMap::matches(const Symbol& symbol, const std::string& pattern) {
  const auto any_name_of = [&](const Symbol& function, const auto& is_meant) {
    return is_meant(function) || std::ranges::any_of(table_.aliases_of(function), is_meant);
  };
  const auto is_named = [&](const Symbol& each) { return has_name(each, pattern); };
  return any_name_of(symbol, [&](const Symbol& each) {
    if (is_named(each)) return true;
    const Symbol* const chooser = each.is_chooser ? nullptr : chooser_of(each.linkage_name);
    return chooser != nullptr && any_name_of(*chooser, is_named);
  });
}

bool matches(const std::string& name, const std::string& pattern) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::string name_by_place(std::string_view path, Binary* binary, uint64_t entry) {
  const uint64_t address = binary != nullptr ? binary->address_of(entry).value_or(entry) : entry;
  std::array<char, 16> digits{};
  char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), address, 16).ptr;
  return std::string(path.substr(path.rfind('/') + 1)).append("+0x").append(digits.data(), end);
}

}  // namespace iptng::symbols
