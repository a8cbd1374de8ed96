#include "pttc/directive.hpp"

#include "pttc/bytes.hpp"
#include "pttc/mistake.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {

std::optional<Directive> Directive::find(std::string_view comment) {
  for (const std::string_view marker : {"@pt ", "@sb "}) {
    if (const size_t at = comment.find(marker); at != std::string_view::npos) {
      return Directive{marker == "@sb ", comment.substr(at + marker.size())};
    }
  }
  return {};
}

Directive::Directive(bool sideband, std::string_view text) : sideband_(sideband), tail_(text) {
  std::string_view head = take(tail_, tail_.find('('));
  if (const size_t colon = head.find(':'); colon != std::string_view::npos) {
    label_ = lower(trim(take(head, colon)));
    skip(head, ":");
  }
  name_ = lower(trim(head));
}

Arguments Directive::arguments() const {
  if (label_) {
    std::string_view rest = *label_;
    if (take_name(rest).empty() || !rest.empty()) {
      throw Mistake{reason::syntax, "the label '{}' is not letters, digits and '_'", *label_};
    }
  }
  if (name_.empty()) throw Mistake{reason::no_directive, "expected a directive's name"};
  if (tail_.empty()) throw Mistake{reason::no_opening, "'{}' needs parentheses", name_};
  const size_t end = tail_.find(')');
  if (end == std::string_view::npos) {
    throw Mistake{reason::no_closing, "the arguments of '{}' do not end", name_};
  }
  return Arguments{tail_.substr(1, end - 1)};
}

bool append_raw(std::string& bytes, std::string_view name, Arguments& arguments) {
  for (const int bits : {8, 16, 32, 64}) {
    if (name != fmt::format("raw-{}", bits)) continue;
    append(bytes, arguments.number("value", bits), bits / 8);
    return true;
  }
  return false;
}

}  // namespace iptng::pttc
