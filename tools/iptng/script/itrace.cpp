#include "iptng/script/itrace.hpp"

#include <array>
#include <charconv>

#include "iptng/script/flags.hpp"

namespace iptng::tools::script {
namespace {

using Unit = Sampling::Unit;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// What follows the letter i.
void take_period(std::string_view& text, Sampling& sampling) {
  while (take(text, " ") || take(text, ",")) continue;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument) {
    sampling.unit = Unit::nanoseconds;
    sampling.period = 100'000;
    return;
  }
  const std::string_view digits(text.data(), end);
  text.remove_prefix(digits.size());
  while (take(text, " ") || take(text, ",")) continue;

  struct Suffix {
    std::string_view name;
    Unit unit;
    uint64_t scale;
  };
  constexpr std::array<Suffix, 5> suffixes = {{{"i", Unit::instructions, 1},
                                               {"t", Unit::ticks, 1},
                                               {"ns", Unit::nanoseconds, 1},
                                               {"us", Unit::nanoseconds, 1'000},
                                               {"ms", Unit::nanoseconds, 1'000'000}}};
  const Suffix* suffix = text.empty() ? &suffixes[2] : nullptr;
  for (const Suffix& known : suffixes) {
    if (suffix == nullptr && take(text, known.name)) suffix = &known;
  }
  if (suffix == nullptr) fail("the period {} needs a unit: i, t, ns, us or ms", digits);
  if (error != std::errc() || number > UINT64_MAX / suffix->scale) {
    fail("the period {} is too long", digits);
  }
  sampling.unit = number == 0 ? Unit::instructions : suffix->unit;
  sampling.period = number == 0 ? 1 : number * suffix->scale;
}

// What follows the letter e.
void take_error_flags(std::string_view& text, Itrace& itrace) {
  while (text.starts_with('-') || text.starts_with('+')) {
    const bool wanted = text[0] == '+';
    text.remove_prefix(1);
    if (take(text, "o")) {
      itrace.overflows = wanted;
    } else if (take(text, "l")) {
      itrace.losses = wanted;
    } else {
      fail("e takes only -o (no overflows) and -l (no lost trace)");
    }
  }
}

}  // namespace

Itrace Itrace::parse(std::string_view letters) {
  Itrace itrace;
  while (!letters.empty()) {
    const char letter = letters[0];
    letters.remove_prefix(1);
    switch (letter) {
      case 'b': itrace.branches = true; break;
      case 'c': itrace.branch_filter |= flag::call | flag::async | flag::trace_end; break;
      case 'r': itrace.branch_filter |= flag::ret | flag::trace_begin; break;
      case 'i': take_period(letters, itrace.sampling); break;
      case 'e':
        itrace.errors = true;
        take_error_flags(letters, itrace);
        break;
      case 'x': itrace.transactions = true; break;
      case 'w': itrace.ptwrites = true; break;
      case 'p': itrace.power = true; break;
      case 'o': itrace.pebs = true; break;
      case 'I': itrace.events = true; break;
      case 'Z': itrace.sampling.timeless = true; break;
      case 'q': ++itrace.sampling.quick; break;
      case ' ':
      case ',': break;
      default: fail("the letter '{}' is not supported; use b c r i e x w p o I Z q", letter);
    }
  }
  itrace.branches |= itrace.branch_filter != 0;
  itrace.sampling.plain_branches = itrace.branches;
  itrace.sampling.other_events = true;
  return itrace;
}

}  // namespace iptng::tools::script
