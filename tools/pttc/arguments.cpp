#include "pttc/arguments.hpp"

#include <fmt/ranges.h>

#include <bit>

#include "common/values.hpp"
#include "pttc/mistake.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {

bool Arguments::empty() const { return trim(rest_).empty(); }

bool Arguments::accept(std::string_view punctuation) {
  skip_blanks(rest_);
  return skip(rest_, punctuation);
}

Arguments& Arguments::next(std::string_view what) {
  if (started_ && !accept(",")) throw Mistake{reason::syntax, "expected ',' and the {}", what};
  return *this;
}

Arguments& Arguments::colon(std::string_view what) {
  if (!accept(":")) throw Mistake{reason::syntax, "expected ':' and the {}", what};
  return *this;
}

std::string_view Arguments::token() {
  started_ = true;
  return take_word(rest_, ",:");
}

std::string_view Arguments::name(std::string_view what) {
  started_ = true;
  const std::string_view word = take_word(rest_, ",");
  if (word.empty()) throw Mistake{reason::syntax, "the {} is missing", what};
  return word;
}

std::string Arguments::keyword(std::initializer_list<std::string_view> choices) {
  std::string word = lower(token());
  if (std::ranges::count(choices, word) == 0) {
    throw Mistake{reason::syntax, "expected '{}', not '{}'", fmt::join(choices, "' or '"), word};
  }
  return word;
}

bool Arguments::option(std::string_view flag) {
  if (empty()) return false;
  next(fmt::format("word '{}'", flag)).keyword({flag});
  return true;
}

std::string_view Arguments::rest() { return trim(take(rest_, rest_.size())); }

void Arguments::finish() {
  if (!empty()) throw Mistake{reason::trailing, "unexpected '{}'", trim(rest_)};
}

uint64_t Arguments::to_number(std::string_view text, std::string_view what, int bits) {
  if (text.empty()) throw Mistake{reason::no_arguments, "the {} is missing", what};
  const auto value = tools::parse_number(text);
  if (!value) throw Mistake{reason::bad_integer, "the {} '{}' is not a 64-bit number", what, text};
  if (std::cmp_greater(std::bit_width(*value), bits)) {
    throw Mistake{reason::big_integer, "the {} {} does not fit in {} bits", what, text, bits};
  }
  return *value;
}

std::string file_name_part(std::string_view name) {
  if (name.find('/') != std::string_view::npos) {
    throw Mistake{reason::bad_character, "'{}' goes into a file's name, and cannot have a '/'",
                  name};
  }
  return lower(name);
}

}  // namespace iptng::pttc
