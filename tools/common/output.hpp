// Buffered output, for listings of millions of lines.
//
// Common lines are put together in place, by the put_* functions: each writes at `at` and returns
// where it stopped. Rare ones go through fmt.
#pragma once

#include <fmt/format.h>
#include <intel-pt.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace iptng::tools {

class Output {
 public:
  // The room behind begin_line().
  static constexpr size_t line_room = 512;

  // `name` is for the message if writing fails.
  explicit Output(std::FILE* stream = stdout, std::string name = "standard output")
      : stream_(stream), name_(std::move(name)) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  [[nodiscard]] char* begin_line() const { return end_; }
  void end_line(char* at) {
    *at = '\n';
    end_part(at + 1);
  }

  // Keeps what is before `at`. The next begin_line() goes on in the same line.
  void end_part(char* at) {
    end_ = at;
    if (end_ > full_) [[unlikely]]
      flush();
  }

  void write(std::string_view text) {
    if (std::ssize(text) > full_ - end_) [[unlikely]]
      return write_through(text);
    std::memcpy(end_, text.data(), text.size());
    end_ += text.size();
  }

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    write(fmt::format(format, std::forward<Args>(args)...));
  }

  // Hands everything to the stream, so that others can write there. Fails if output has been lost.
  void flush() { write_through({}); }

 private:
  static constexpr size_t capacity = 128 << 10;

  void write_through(std::string_view text);

  std::FILE* stream_;
  std::string name_;
  std::vector<char> buffer_ = std::vector<char>(capacity + line_room);
  char* end_ = buffer_.data();
  char* full_ = end_ + capacity;
};

inline char* put(char* at, std::string_view text) { return at + text.copy(at, text.size()); }

inline char* put_if(char* at, bool condition, std::string_view text) {
  return condition ? put(at, text) : at;
}

// Spaces up to `column`, if `at` is not beyond it.
inline char* pad(char* at, char* column) {
  if (at >= column) return at;
  std::memset(at, ' ', static_cast<size_t>(column - at));
  return column;
}

// The low `digits` hex digits of `value`, an even number of them.
template <size_t digits>
char* put_hex(char* at, uint64_t value) {
  static constexpr auto pairs = [] {
    constexpr std::string_view digit = "0123456789abcdef";
    std::array<std::array<char, 2>, 256> table{};
    for (size_t byte = 0; byte < 256; ++byte) table[byte] = {digit[byte >> 4], digit[byte & 15]};
    return table;
  }();
  for (size_t left = digits; left != 0; left -= 2, value >>= 8) {
    std::memcpy(at + left - 2, pairs[value & 0xff].data(), 2);
  }
  return at + digits;
}

// Without leading zeros. It needs room for 16 digits.
inline char* put_hex(char* at, uint64_t value) {
  const int zeros = std::countl_zero(value | 1) / 4;
  put_hex<16>(at, value << (4 * zeros));
  return at + 16 - zeros;
}

// The numbers below 1000, each with a point behind it.
inline constexpr auto decimal_triples = [] {
  constexpr std::string_view digit = "0123456789";
  std::array<std::array<char, 4>, 1000> table{};
  for (size_t n = 0; n < table.size(); ++n)
    table[n] = {digit[n / 100], digit[n / 10 % 10], digit[n % 10], '.'};
  return table;
}();

// Two digits for each byte, with `before` ahead of each pair.
inline char* put_bytes(char* at, std::span<const uint8_t> bytes, std::string_view before = "") {
  for (const uint8_t byte : bytes) at = put_hex<2>(put(at, before), byte);
  return at;
}

// The low `count` bits of `outcomes`, oldest first: "!" is a branch taken, "." one not taken.
inline char* put_outcomes(char* at, uint64_t outcomes, unsigned count) {
  while (count-- != 0) *at++ = (outcomes >> count & 1) != 0 ? '!' : '.';
  return at;
}

// The number by which a sleep state is known, from its encoding.
constexpr unsigned c_state(unsigned encoded) { return (encoded + 1) & 15; }

constexpr std::string_view mode_name(pt_exec_mode mode, std::string_view if_unknown) {
  constexpr std::array<std::string_view, 4> names = {"", "16-bit", "32-bit", "64-bit"};
  return mode == ptem_unknown ? if_unknown : names[mode];
}

// An offset or a time at the start of a line.
inline char* put_column(char* at, uint64_t value) { return put(put_hex<16>(at, value), "  "); }

template <class... Args>
char* put_formatted(char* at, fmt::format_string<Args...> format, Args&&... args) {
  return fmt::format_to(at, format, std::forward<Args>(args)...);
}

}  // namespace iptng::tools
