#include "iptng/time_option.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/program.hpp"

namespace iptng::tools {
namespace {

// Without the empty ones.
std::vector<std::string_view> items_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> items;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    if (!item.empty()) items.push_back(item);
  }
  return items;
}

template <class Number>
bool read_all(std::string_view text, Number& number) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return stop == end && error == std::errc();
}

// In nanoseconds. Nothing is 0.
uint64_t parse_seconds(std::string_view text) {
  constexpr size_t decimals = 9;
  const std::string_view whole = text.substr(0, text.find('.'));
  std::string fraction(text.substr(std::min(whole.size() + 1, text.size())));
  const bool fits = fraction.size() <= decimals;
  fraction.resize(decimals, '0');
  uint64_t time = 0;
  if (!fits || !read_all(std::string(whole) + fraction, time)) {
    fail("'{}' is not a time in seconds, with up to nine decimals", text);
  }
  return time;
}

replay::TimeRange parse_range(std::string_view text) {
  const size_t comma = text.find(',');
  if (comma == std::string_view::npos) {
    fail("'{0}' is not a range; write START,END, or leave one out as in '{0},'", text);
  }
  const uint64_t last = parse_seconds(text.substr(comma + 1));
  const replay::TimeRange range{parse_seconds(text.substr(0, comma)),
                                last != 0 ? last : UINT64_MAX};
  if (range.first > range.last) fail("the range '{}' ends before it starts", text);
  return range;
}

double parse_percentage(std::string_view text) {
  double percent = 0;
  if (!text.ends_with('%') || !read_all(text.substr(0, text.size() - 1), percent) ||
      std::isnan(percent) || percent < 0 || percent > 100) {
    fail("'{}' is not a percentage from 0% to 100%", text);
  }
  return percent / 100;
}

std::pair<double, double> parse_share(std::string_view text) {
  if (const size_t dash = text.find("%-"); dash != std::string_view::npos) {
    const std::pair share(parse_percentage(text.substr(0, dash + 1)),
                          parse_percentage(text.substr(dash + 2)));
    if (share.first > share.second) fail("the range '{}' ends before it starts", text);
    return share;
  }
  const size_t slash = text.find('/');
  const double size = parse_percentage(text.substr(0, slash));
  uint32_t number = 1;
  constexpr double all = 1 + 1e-12;  // Ten times 10% may be rounded up.
  if ((slash != std::string_view::npos && !read_all(text.substr(slash + 1), number)) ||
      number == 0 || size * number > all) {
    fail("there is no slice '{}'; they count from 1, and end at 100%", text);
  }
  return {size * (number - 1), size * number > 2 - all ? 1 : size * number};
}

}  // namespace

TimeOption TimeOption::parse(std::string_view text) {
  TimeOption option;
  if (text.find('%') != std::string_view::npos) {
    for (const std::string_view item : items_of(text, ", \t")) {
      option.shares_.push_back(parse_share(item));
    }
    std::ranges::sort(option.shares_);
    return option;
  }
  for (const std::string_view item : items_of(text, " \t\r\n")) {
    const replay::TimeRange range = parse_range(item);
    if (!option.ranges_.empty() && option.ranges_.back().last >= range.first) {
      fail("the range '{}' starts before the one in front of it has ended", item);
    }
    option.ranges_.push_back(range);
  }
  if (option.empty()) fail("name a range, such as 1.5,1.6 or 10%/2");
  return option;
}

std::vector<replay::TimeRange> TimeOption::ranges(replay::TimeRange whole,
                                                  bool has_open_ends) const {
  const auto time_at = [&](double share) {
    const uint64_t duration = whole.last - whole.first;
    const double part = std::round(share * static_cast<double>(duration));
    return whole.first +
           (part >= static_cast<double>(duration) ? duration : static_cast<uint64_t>(part));
  };
  std::vector<replay::TimeRange> ranges = ranges_;
  for (const auto& [from, to] : shares_) {
    replay::TimeRange range{time_at(from), time_at(to)};
    // Neighbouring slices share no nanosecond.
    if (range.last != whole.last && range.last != range.first) --range.last;
    if (has_open_ends && from == 0) range.first = 0;
    if (has_open_ends && to == 1) range.last = UINT64_MAX;
    if (!ranges.empty() && range.first - std::min<uint64_t>(range.first, 1) <= ranges.back().last) {
      ranges.back().last = std::max(ranges.back().last, range.last);
    } else {
      ranges.push_back(range);
    }
  }
  return ranges;
}

}  // namespace iptng::tools
