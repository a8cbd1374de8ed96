// Text in JSON output. Listings of millions of lines put their objects together themselves.
#pragma once

#include <string>
#include <string_view>

namespace iptng::tools {

// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// The same replacement, without quotes or escapes.
std::string valid_utf8(std::string_view text);

}  // namespace iptng::tools
