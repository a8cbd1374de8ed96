// Command lines in the style of libipt's tools: options are whole words, read left to right, and
// a value is the next argument. Names such as --sb:time and --cpuid-0x15.eax are beyond CLI11.
#pragma once

#include <concepts>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "common/program.hpp"
#include "common/values.hpp"

namespace iptng::tools {

// A table of options, from which both the parser and --help work. It has --help and --version.
//
// An option's `syntax` is its names, separated by commas, and then what --help calls its value:
// "-q, --quiet" or "--cpu F/M[/S]".
class Options {
 public:
  using Handler = std::function<void(std::string_view value)>;

  // `synopsis` follows the program's name in --help.
  Options(const Program& program, std::string_view synopsis, std::string_view summary);

  // Starts a part of --help.
  void heading(std::string_view title);

  void flag(std::string_view syntax, std::string_view help, std::function<void()> act);
  void flag(std::string_view syntax, std::string_view help, bool& target);
  void value(std::string_view syntax, std::string_view help, const Handler& take);
  void number(std::string_view syntax, std::string_view help, uint64_t most,
              std::function<void(uint64_t)> take);

  template <std::unsigned_integral Number>
  void number(std::string_view syntax, std::string_view help, Number& target,
              uint64_t most = std::numeric_limits<Number>::max()) {
    number(syntax, help, most, [&target](uint64_t given) { target = static_cast<Number>(given); });
  }

  // Acts on the program's arguments; those that are not options go to `operand`. Returns false if
  // it has answered --help or --version, and the program has nothing more to do.
  [[nodiscard]] bool parse(const Handler& operand) const;

 private:
  struct Option {
    std::string name;
    bool takes_value;
    Handler take;
  };

  void add(std::string_view syntax, std::string_view help, bool takes_value, const Handler& take);
  void describe(std::string_view syntax, std::string_view help);

  Program program_;
  std::vector<Option> options_;
  std::string help_;
};

}  // namespace iptng::tools
