#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace iptng::pttc {

// The kinds of mistake, in upstream's words.
namespace reason {
using Text = std::string_view;
constexpr Text no_file = "cannot open file";
constexpr Text no_org = "yasm directive 'org' is required";
constexpr Text no_label = "no such label";
constexpr Text long_label = "label name is too long";
constexpr Text duplicate_label = "label name is not unique";
constexpr Text section_attribute = "unknown section attribute";
constexpr Text no_closing = "missing ')'";
constexpr Text no_opening = "missing '('";
constexpr Text syntax = "parse error";
constexpr Text bad_integer = "integer cannot be parsed";
constexpr Text big_integer = "integer too big";
constexpr Text bad_ipc = "ipc missing or has invalid value";
constexpr Text no_ip = "ip missing";
constexpr Text no_arguments = "no arguments";
constexpr Text trailing = "trailing tokens";
constexpr Text bad_character = "unknown character";
constexpr Text unknown_directive = "unknown directive";
constexpr Text no_directive = "missing directive";
constexpr Text sub_state = "unexpected sub C-state";
constexpr Text bad_state = "invalid C-state";
constexpr Text no_sideband = "no open sideband file";
constexpr Text configuration = "configuration error";
constexpr Text library = "pt library error";
}  // namespace reason

// Something wrong in the source. Whoever walks the lines adds the place.
class Mistake : public std::runtime_error {
 public:
  template <typename... Values>
  Mistake(reason::Text reason, fmt::format_string<Values...> detail, Values&&... values)
      : std::runtime_error(
            fmt::format("{} ({})", fmt::format(detail, std::forward<Values>(values)...), reason)) {}
};

}  // namespace iptng::pttc
