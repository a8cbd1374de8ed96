#include "iptng/script/itrace.hpp"

#include <array>
#include <charconv>
#include <optional>

#include "analysis/listing/flags.hpp"
#include "common/program.hpp"

namespace iptng::tools::script {
namespace {

namespace flag = analysis::listing::flag;

enum class Unit { instructions, ticks, nanoseconds };

void set_period(replay::Decoding& decoding, uint64_t period, Unit unit) {
  decoding.period = period;
  decoding.period_type =
      unit == Unit::instructions ? iptng_period_instructions : iptng_period_ticks;
  decoding.is_period_in_ns = unit == Unit::nanoseconds;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Nothing if there is none. One that is too large is the largest.
std::optional<uint64_t> take_number(std::string_view& text) {
  while (take(text, " ") || take(text, ",")) continue;
  uint64_t number = UINT64_MAX;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text = {end, text.data() + text.size()};
  return error != std::errc::invalid_argument ? std::optional(number) : std::nullopt;
}

void take_history(char letter, std::string_view& text, uint32_t usual_size,
                  Itrace::History& history) {
  constexpr uint64_t max_size = 1024;
  const uint64_t size = take_number(text).value_or(usual_size);
  if (size == 0 || size > max_size)
    fail("the letter '{}' takes a size from 1 to {}", letter, max_size);
  history.size = static_cast<uint32_t>(size);
  (letter >= 'a' ? history.is_for_trace : history.is_for_other_events) = true;
}

// What follows the letter i or y. The two share a period.
void take_period(std::string_view& text, replay::Decoding& decoding) {
  while (take(text, " ") || take(text, ",")) continue;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument) {
    if (decoding.period_type == iptng_period_none) set_period(decoding, 100'000, Unit::nanoseconds);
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
  if (number == 0) return set_period(decoding, 1, Unit::instructions);
  set_period(decoding, number * suffix->scale, suffix->unit);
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

void Itrace::add(std::string_view letters) {
  while (!letters.empty()) {
    const char letter = letters[0];
    letters.remove_prefix(1);
    switch (letter) {
      case 'b': branches = true; break;
      case 'c': branch_filter |= flag::call | flag::async | flag::trace_end; break;
      case 'r': branch_filter |= flag::ret | flag::trace_begin; break;
      case 'i':
      case 'y':
        (letter == 'i' ? instructions : cycles) = true;
        take_period(letters, decoding);
        break;
      case 'g':
      case 'G': take_history(letter, letters, 16, call_chains); break;
      case 'l':
      case 'L': take_history(letter, letters, 64, last_branches); break;
      case 's':
        if (const auto count = take_number(letters))
          skipped = *count;
        else
          fail("the letter 's' needs the number of samples to skip");
        break;
      case 'A': approximates_ipc = true; break;
      case 'e':
        errors = true;
        take_error_flags(letters, *this);
        break;
      case 'x': transactions = true; break;
      case 'w': ptwrites = true; break;
      case 'p': power = true; break;
      case 'o': pebs = true; break;
      case 'I': events = true; break;
      case 'Z': decoding.is_timeless = true; break;
      case 'q': ++decoding.quick; break;
      case 'd':
        fail("the letter 'd' is not supported; `iptng extract` and ptdump list the packets");
      case 'a':  // These are for other tracers, and mean nothing to PT.
      case 'f':
      case 'm':
      case 'M':
      case 't':
      case 'T':
      case ' ':
      case ',': break;
      default:
        fail("the letter '{}' is not supported; use b c r i y e x w p o I g G l L s A Z q", letter);
    }
  }
  branches |= branch_filter != 0;
}

replay::Interest Itrace::interest() const {
  return {.calls = wants_branch(flag::branch | flag::call),
          .returns = wants_branch(flag::branch | flag::ret),
          .jumps = wants_branch(flag::branch),
          .all_errors = errors,
          .perfs_order = true,
          .frequency = power};
}

}  // namespace iptng::tools::script
