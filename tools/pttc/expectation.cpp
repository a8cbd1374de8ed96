#include "pttc/expectation.hpp"

#include "common/values.hpp"
#include "pttc/mistake.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {
namespace {

// Takes the `.N` after a code label, and returns how many of its bytes to keep.
size_t take_mask(std::string_view& text) {
  if (!skip(text, ".")) return 8;
  const std::string_view mask = take(text, text.find_first_not_of("0123456789"));
  const auto kept = tools::parse_number(mask);
  if (!kept || *kept > 8 || (!text.empty() && std::isalpha(static_cast<unsigned char>(text[0])))) {
    throw Mistake{reason::bad_integer, "a mask is .0 to .8, not '.{}{}'", mask, take_name(text)};
  }
  return *kept;
}

// Takes `[0|?]name[.N]`, and returns what it stands for.
std::string take_label(std::string_view& text, const Labels& labels) {
  const bool zeros = skip(text, "0");
  const bool marks = !zeros && skip(text, "?");
  const Label label = labels.find(take_name(text));
  const size_t kept = label.kind == Label::Kind::code ? take_mask(text) : 8;

  const uint64_t value = kept == 8 ? label.value : label.value % (uint64_t{1} << 8 * kept);
  if (!zeros && !marks) return fmt::format("{:x}", value);
  std::string digits = fmt::format("{:016x}", value);
  if (marks) std::fill_n(digits.begin(), 2 * (8 - kept), '?');
  return digits;
}

}  // namespace

std::string expected_line(std::string_view comment, const Labels& labels) {
  std::string_view text = trim_end(comment.substr(0, comment.find('#')));
  std::string line{take(text, text.find('%'))};
  while (skip(text, "%")) {
    line += take_label(text, labels);
    line += take(text, text.find('%'));
  }
  return line + '\n';
}

}  // namespace iptng::pttc
