#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>

namespace iptng::pttc {

// Reads what stands between a directive's parentheses, left to right. Blanks may surround any
// token. What does not fit is a Mistake, which calls the missing piece `what`.
class Arguments {
 public:
  explicit Arguments(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool empty() const;

  // Takes `punctuation` if it comes next.
  bool accept(std::string_view punctuation);

  // Takes the comma that parts an argument from the one before, if there was one.
  Arguments& next(std::string_view what);

  // Takes the colon in front of a value.
  Arguments& colon(std::string_view what);

  // Text up to the next comma, colon or blank. It may be empty.
  std::string_view token();

  // The name of a file or a command, in which a colon is an ordinary character.
  std::string_view name(std::string_view what);

  // One of `choices`, written in any case.
  std::string keyword(std::initializer_list<std::string_view> choices);

  // Whether the optional last argument `flag` is there.
  bool option(std::string_view flag);

  template <typename Unsigned = uint64_t>
  Unsigned number(std::string_view what, int bits = std::numeric_limits<Unsigned>::digits) {
    return static_cast<Unsigned>(to_number(token(), what, bits));
  }

  // Takes all that is left.
  std::string_view rest();

  // Insists that nothing is left.
  void finish();

  static uint64_t to_number(std::string_view text, std::string_view what, int bits = 64);

 private:
  std::string_view rest_;
  bool started_ = false;
};

// `name` in lower case. It is a mistake if it could lead out of the current folder.
std::string file_name_part(std::string_view name);

}  // namespace iptng::pttc
