#include "common/values.hpp"

#include <cerrno>
#include <cstdlib>

#include "common/program.hpp"

namespace iptng::tools {
namespace {

// The text before the first `separator` at or after `from`, and the text behind it if there is one.
std::pair<std::string_view, std::optional<std::string_view>> split(std::string_view text,
                                                                   char separator,
                                                                   size_t from = 0) {
  const size_t at = text.find(separator, from);
  if (at == std::string_view::npos) return {text, std::nullopt};
  return {text.substr(0, at), text.substr(at + 1)};
}

}  // namespace

std::optional<uint64_t> parse_number(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const uint64_t number = std::strtoull(terminated.c_str(), &end, 0);
  if (text.empty() || errno != 0 || *end != '\0') return std::nullopt;
  return number;
}

uint64_t option_number(std::string_view option, std::string_view text, uint64_t most) {
  if (text.empty() || text.starts_with("--")) fail("{}: missing argument", option);
  const auto number = parse_number(text);
  if (!number) fail("{}: bad argument: {}", option, text);
  if (*number > most) fail("{}: value too big: {}", option, text);
  return *number;
}

std::optional<pt_cpu> parse_cpu(std::string_view text) {
  if (text == "none") return pt_cpu{};
  const auto [family_text, rest] = split(text, '/');
  const auto [model_text, stepping_text] = split(rest.value_or(""), '/');
  const uint64_t family = parse_number(family_text).value_or(UINT64_MAX);
  const uint64_t model = parse_number(model_text).value_or(UINT64_MAX);
  const uint64_t stepping = parse_number(stepping_text.value_or("0")).value_or(UINT64_MAX);
  if (family > UINT16_MAX || model > UINT8_MAX || stepping > UINT8_MAX) return std::nullopt;
  return pt_cpu{pcv_intel, static_cast<uint16_t>(family), static_cast<uint8_t>(model),
                static_cast<uint8_t>(stepping)};
}

Numbered::Numbered(std::string_view text) {
  const auto [head, tail] = split(text, ':', text.rfind(':'));
  number = parse_number(tail.value_or(""));
  name = number ? head : text;
}

FileRange parse_file_range(std::string_view text, int exit_status) {
  const auto [path, range] = split(text, ':', text.rfind(':'));
  const auto [from_text, to_text] = split(range.value_or(""), '-', 1);
  const auto from = parse_number(from_text);
  const auto to = parse_number(to_text.value_or(""));
  if (!from || (to_text && !to)) return {std::string(text)};
  if (to && *to <= *from) {
    throw Failure(fmt::format("bad file {}: the range must end after it begins", text),
                  exit_status);
  }
  return {std::string(path), *from, to};
}

}  // namespace iptng::tools
