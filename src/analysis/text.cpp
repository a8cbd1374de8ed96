#include "analysis/text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

namespace iptng::analysis {

std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string seconds_text(uint64_t nanoseconds) {
  constexpr uint64_t second = 1'000'000'000;
  return fmt::format("{}.{:09}", nanoseconds / second, nanoseconds % second);
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  // U+0080 to U+009F are controls too.
  for (size_t at = 0; (at = result.find('\xc2', at)) != std::string::npos; ++at) {
    if ((result[at + 1] & 0xe0) == 0x80) result.replace(at, 2, 1, '?');
  }
  return result;
}

size_t letters_apart(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> apart(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& least = apart[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({apart[i - 1][j] + 1, apart[i][j - 1] + 1,
                        apart[i - 1][j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        least = std::min(least, apart[i - 2][j - 2] + 1);
      }
    }
  }
  return apart.back().back();
}

std::string json_string(std::string_view text) {
  // JSON allows DEL and the controls from U+0080 on as they are, but a terminal might act on them.
  const bool has_controls =
      text.find_first_of("\x7f\xc2") != std::string_view::npos && printable(text) != text;
  return nlohmann::json(text).dump(-1, ' ', has_controls, nlohmann::json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) { return nlohmann::json::parse(json_string(text)); }

}  // namespace iptng::analysis
