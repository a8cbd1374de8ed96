#include "analysis/calls/no_match.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "analysis/text.hpp"

namespace iptng::analysis::calls {
namespace {

using Found = Functions::Found;
using symbols::Symbol;

constexpr size_t max_listed = 5;

std::string_view file_name_of(const Found& found) { return without_folder(found.dso->name); }

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return lower;
}

// "price" of "shop::price" or of Go's "shop.price".
std::string_view last_word_of(std::string_view name) {
  return name.substr(name.find_last_of(":.") + 1);
}

std::string plain_form_of(std::string_view name) {
  return in_lower_case(symbols::without_template_arguments(symbols::original_of_clone(name)));
}

// Lower is nearer: the same but for case or namespace, then with a slip, then as part of a name.
std::optional<size_t> distance(std::string_view typed, std::string_view name) {
  const size_t tolerance = std::min<size_t>(typed.size() / 3, 2);
  std::optional<size_t> best;
  for (const std::string_view form : {name, last_word_of(name)}) {
    if (form.size() > typed.size() + tolerance) continue;
    const size_t apart = letters_apart(typed, form);
    if (apart <= best.value_or(tolerance)) best = apart;
  }
  if (best || typed.size() < 3 || name.find(typed) == std::string_view::npos) return best;
  return tolerance + name.size();
}

// Of the functions that ran.
std::string near_names(std::span<const Found> all, std::string_view pattern) {
  NearNames near(pattern);
  for (const Found& found : all) {
    for (const Symbol* const symbol : found.symbols) near.consider(*found.map, *symbol);
  }
  return near.text();
}

bool has_inlined(const Found& found, const std::string& pattern) {
  if (!found.dso->binary) return false;
  std::set<std::string_view> tried;
  return std::ranges::any_of(found.dso->binary->functions(), [&](const auto* function) {
    if (function->caller == nullptr || !tried.insert(function->linkage_name).second) return false;
    return is_meant_by(*function, found.dso->binary->name_of(*function), pattern);
  });
}

std::vector<std::string_view> stripped_files(std::span<const Found> all) {
  std::vector<std::string_view> names;
  for (const Found& found : all) {
    if (found.dso->binary && found.dso->name.starts_with('/') && found.dso->binary->is_stripped()) {
      names.push_back(file_name_of(found));
    }
  }
  if (names.size() > max_listed) {
    names.resize(max_listed);
    names.emplace_back("others");
  }
  return names;
}

bool has_run(std::span<const Found> all, const std::string& pattern) {
  return std::ranges::any_of(all, [&](const Found& found) {
    return std::ranges::any_of(
        found.symbols, [&](const Symbol* symbol) { return found.map->matches(*symbol, pattern); });
  });
}

// Nothing if no binary that ran has such a function.
std::optional<std::string> why_it_has_no_calls(std::span<const Found> all,
                                               const std::string& pattern) {
  const auto has_symbol = [&](const Found& found) {
    return std::ranges::any_of(found.map->table().all(), [&](const Symbol& symbol) {
      return found.map->matches(symbol, pattern);
    });
  };
  for (const Found& found : all) {
    if (!has_symbol(found)) continue;
    return fmt::format("'{}' is in {}, but is not called in the selected trace", pattern,
                       file_name_of(found));
  }
  for (const Found& found : all) {
    if (!has_inlined(found, pattern)) continue;
    return fmt::format("'{}' is inlined in {}, but does not run in the selected trace", pattern,
                       file_name_of(found));
  }
  return {};
}

}  // namespace

NearNames::NearNames(std::string_view pattern)
    : typed_(plain_form_of(pattern.substr(0, pattern.find('(', 1)))) {
  std::erase(typed_, '*');
}

void NearNames::consider(symbols::FunctionMap& map, const Symbol& symbol) {
  if (symbol.kind == Symbol::Kind::stub) return;
  if (const auto apart = distance(typed_, plain_form_of(symbol.name())))
    by_distance_.emplace(*apart, map.name(symbol));
}

std::string NearNames::text() const {
  std::vector<std::string_view> names;
  for (const auto& [apart, name] : by_distance_) {
    if (names.size() < max_listed) names.push_back(name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<std::string> also_inlined(Functions& functions,
                                      const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  size_t left = 4 * max_listed;  // Each may need the debug information of another source file.
  for (const Found& found : patterns.empty() ? std::vector<Found>() : functions.found()) {
    for (const Symbol* const symbol : found.symbols) {
      const auto matches = [&](const std::string& pattern) {
        return found.map->matches(*symbol, pattern);
      };
      if (left == 0 || !found.dso->binary || std::ranges::none_of(patterns, matches)) continue;
      --left;
      const symbols::SourceFunction* const source = found.dso->binary->function_at(symbol->start);
      if (source != nullptr && source->outermost().is_also_inlined && names.size() < max_listed) {
        names.push_back(found.map->name(*symbol));
      }
    }
  }
  return names;
}

bool is_only_inlined(Functions& functions, const std::vector<std::string>& patterns) {
  if (std::ranges::all_of(patterns, std::bind_front(&Functions::has_name, &functions)))
    return false;
  const std::vector<Found> all = functions.found();
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return !has_run(all, pattern) && !functions.has_name(pattern) &&
           std::ranges::any_of(all,
                               [&](const Found& found) { return has_inlined(found, pattern); });
  });
}

std::vector<std::string> explain_no_match(Functions& functions,
                                          const std::vector<std::string>& patterns) {
  if (patterns.empty()) return {};
  const std::vector<Found> all = functions.found();
  std::vector<std::string> lines;
  bool has_unknown = false;
  for (const std::string& pattern : patterns) {
    if (has_run(all, pattern) || functions.has_name(pattern)) continue;
    const auto reason = why_it_has_no_calls(all, pattern);
    std::string line = reason.value_or(fmt::format("no function is named '{}'", pattern));
    const std::string names = reason ? "" : near_names(all, pattern);
    if (!names.empty()) line += "; the nearest that ran: " + names;
    has_unknown = has_unknown || !reason;
    lines.push_back(printable(line));
  }
  if (const auto names = stripped_files(all); has_unknown && !names.empty()) {
    lines.push_back(printable(fmt::format(
        "only exported functions have names in {}; install or build with debug information",
        fmt::join(names, ", "))));
  }
  return lines;
}

}  // namespace iptng::analysis::calls
