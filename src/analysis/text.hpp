// Text for people and for JSON. Listings of millions of lines put their objects together
// themselves.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "platform/failure.hpp"

namespace iptng::analysis {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(fmt::format(format, std::forward<Args>(args)...));
}

// As "1,204".
std::string with_commas(uint64_t number);

// As "1.500000000".
std::string seconds_text(uint64_t nanoseconds);

// With a question mark for each control character, which a terminal might act on.
std::string printable(std::string_view text);

// As "1 call" or "1,204 calls".
std::string counted(uint64_t number, std::string_view noun);

inline std::string_view without_folder(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// As "/lib/libz.so.1".
inline bool is_library_name(std::string_view path) {
  return path.ends_with(".so") || without_folder(path).find(".so.") != std::string_view::npos;
}

// How many letters must be added, dropped, changed or swapped with the next.
size_t letters_apart(std::string_view a, std::string_view b);

// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// The same replacement, without quotes or escapes.
std::string valid_utf8(std::string_view text);

}  // namespace iptng::analysis
