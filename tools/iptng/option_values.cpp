#include "iptng/option_values.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "common/program.hpp"
#include "common/values.hpp"
#include "perf/failure.hpp"

namespace iptng::tools {
namespace {

using Units = std::map<std::string, uint64_t>;  // In lower case.

// There are two characters for micro, which look alike.
const Units time_units = {{"ns", 1},
                          {"nsec", 1},
                          {"us", 1000},
                          {"usec", 1000},
                          {"\u00b5s", 1000},
                          {"\u03bcs", 1000},
                          {"ms", 1'000'000},
                          {"msec", 1'000'000},
                          {"s", 1'000'000'000},
                          {"sec", 1'000'000'000},
                          {"min", 60'000'000'000}};

// A comma may only stand between thousands, so that "1,5" is not taken for 15. Too much is cut down
// to 2^63.
std::optional<uint64_t> parse_quantity(std::string_view text, const Units& units) {
  const std::regex form(
      R"(\s*\+?(0x[\da-f]+|(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d*)?(?:e[-+]?\d+)?)\s*(\S*)\s*)");
  constexpr size_t max_length = 100;  // Matching is recursive.
  std::string lower(text.substr(0, max_length + 1));
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char each) { return std::tolower(each); });
  std::smatch match;
  if (lower.size() > max_length || !std::regex_match(lower, match, form)) return std::nullopt;
  const auto unit = units.find(match[2]);
  if (unit == units.end()) return std::nullopt;
  std::string number = match[1];
  std::erase(number, ',');
  const long double amount = std::strtold(number.c_str(), nullptr) * unit->second;
  return static_cast<uint64_t>(std::round(std::min(amount, 0x1p63L)));
}

// In decimal even with a 0 in front, as perf prints a cpu. Blanks around it are left out.
std::optional<int32_t> parse_id(std::string_view text, uint64_t most) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  while (text.size() > 1 && text[0] == '0' && std::isdigit(text[1]) != 0) text.remove_prefix(1);
  const auto number = parse_number(text);
  return number && *number <= most ? std::optional(static_cast<int32_t>(*number)) : std::nullopt;
}

// Calls `use` with each item between commas, and once if the text is empty.
void for_each_item(std::string_view text, const auto& use) {
  for (size_t start = 0; start <= text.size();) {
    const std::string_view item = text.substr(start, text.find(',', start) - start);
    use(item);
    start += item.size() + 1;
  }
}

}  // namespace

uint64_t parse_duration(std::string_view text) {
  const auto duration = parse_quantity(text, time_units);
  if (!duration)
    fail("'{}' is not a duration, such as 1.5us; the units are ns, us, ms and s", text);
  return *duration;
}

uint64_t parse_duration_or_count(std::string_view text) {
  const auto count = parse_quantity(text, {{"", 1}, {"insns", 1}, {"ticks", 1}});
  return count ? *count : parse_duration(text);
}

uint64_t parse_size(std::string_view text) {
  Units units = {{"", 1}, {"b", 1}, {"bytes", 1}};
  uint64_t size = 1;
  for (const char prefix : std::string_view("kmgtpe")) {
    size <<= 10;
    for (const char* const rest : {"", "b", "i", "ib"}) units[prefix + std::string(rest)] = size;
  }
  const auto bytes = parse_quantity(text, units);
  if (!bytes) fail("'{}' is not a size, such as 1.5M; the units are K, M and G", text);
  return *bytes;
}

void add_cpus(std::string_view text, std::set<int32_t>& cpus) {
  for_each_item(text, [&](std::string_view item) {
    const size_t dash = item.find('-');
    const auto first = parse_id(item.substr(0, dash), perf::max_cpus.most - 1);
    const auto last = parse_id(item.substr(dash + 1), perf::max_cpus.most - 1);
    if (!first || !last) fail("'{}' is not a list of cpus, such as 0,2-3", text);
    if (*last < *first) fail("the cpus '{}' end before they start", item);
    for (int32_t cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  });
}

void add_ids(std::string_view text, std::set<int32_t>& ids) {
  for_each_item(text, [&](std::string_view item) {
    if (item.empty() && !text.empty()) return;
    const auto id = item == "-1" ? -1 : parse_id(item, INT32_MAX);
    if (!id) fail("'{}' is not a list of ids, such as 4242,4250", text);
    ids.insert(*id);
  });
}

}  // namespace iptng::tools
