// Small operations on ASCII text.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace iptng::pttc {

constexpr std::string_view blanks = " \t\v\f";

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Removes the first `count` characters of `text`, or all if it has fewer, and returns them.
inline std::string_view take(std::string_view& text, size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

inline void skip_blanks(std::string_view& text) { take(text, text.find_first_not_of(blanks)); }

inline std::string_view trim(std::string_view text) {
  skip_blanks(text);
  return trim_end(text);
}

// Takes `prefix` if `text` starts with it.
inline bool skip(std::string_view& text, std::string_view prefix) {
  return text.starts_with(prefix) && !take(text, prefix.size()).empty();
}

// Takes a line and its end, which is LF, CRLF or CR, and returns it without.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = take(text, text.find_first_of("\r\n"));
  skip(text, "\r");
  skip(text, "\n");
  return line;
}

// Takes what lies between any leading blanks and the next blank or one of `separators`.
inline std::string_view take_word(std::string_view& text, std::string_view separators = {}) {
  skip_blanks(text);
  return take(text, text.find_first_of(std::string{blanks}.append(separators)));
}

// Takes the letters, digits and underscores that `text` starts with.
inline std::string_view take_name(std::string_view& text) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  return take(text, static_cast<size_t>(std::ranges::find_if_not(text, in_name) - text.begin()));
}

inline std::string lower(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

// Looks for `name` as it is written, and then in lower case.
template <typename Map>
auto find_name(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found != map.end() ? found : map.find(lower(name));
}

}  // namespace iptng::pttc
