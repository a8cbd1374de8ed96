#include "common/options.hpp"

#include <algorithm>

namespace iptng::tools {
namespace {

std::string_view first_name(std::string_view syntax) {
  return syntax.substr(0, syntax.find_first_of(", "));
}

void print_version(std::string_view program) {
  const pt_version library = pt_library_version();
  fmt::print("{}-{}.{}.{} / libipt-{}.{}.{}", program, LIBIPT_VERSION_MAJOR, LIBIPT_VERSION_MINOR,
             LIBIPT_VERSION_PATCH, library.major, library.minor, library.patch);
  if (library.build != 0) fmt::print("-{}", library.build);
  if (*library.ext != '\0') fmt::print("-{}", library.ext);
  fmt::print("\n");
}

}  // namespace

Options::Options(const Program& program, std::string_view synopsis, std::string_view summary)
    : program_(program),
      help_(fmt::format("usage: {} {}\n\n{}\n\n", program.name, synopsis, summary)) {
  describe("-h, --help", "print this text");
  describe("--version", "print the versions of the tool and of libipt");
}

void Options::heading(std::string_view title) { help_ += fmt::format("\n{}:\n", title); }

void Options::describe(std::string_view syntax, std::string_view help) {
  help_ += fmt::format("  {:35} {}\n", syntax, help);
}

void Options::add(std::string_view syntax, std::string_view help, bool takes_value,
                  const Handler& take) {
  describe(syntax, help);
  while (true) {
    const std::string_view name = first_name(syntax);
    options_.push_back({std::string(name), takes_value, take});
    if (!syntax.substr(name.size()).starts_with(", ")) return;
    syntax.remove_prefix(name.size() + 2);
  }
}

void Options::flag(std::string_view syntax, std::string_view help, std::function<void()> act) {
  add(syntax, help, false, [act = std::move(act)](std::string_view) { act(); });
}

void Options::flag(std::string_view syntax, std::string_view help, bool& target) {
  flag(syntax, help, [&target] { target = true; });
}

void Options::value(std::string_view syntax, std::string_view help, const Handler& take) {
  add(syntax, help, true, take);
}

void Options::number(std::string_view syntax, std::string_view help, uint64_t most,
                     std::function<void(uint64_t)> take) {
  value(syntax, help,
        [name = std::string(first_name(syntax)), most,
         take = std::move(take)](std::string_view text) { take(option_number(name, text, most)); });
}

bool Options::parse(const Handler& operand) const {
  const auto end = program_.arguments.end();
  for (auto next = program_.arguments.begin(); next != end;) {
    const std::string_view word = *next++;
    if (word == "-h" || word == "--help") {
      std::fputs(help_.c_str(), stdout);
      return false;
    }
    if (word == "--version") {
      print_version(program_.name);
      return false;
    }
    // "-" and "-:0x10" name standard input.
    if (!word.starts_with('-') || word == "-" || word.starts_with("-:")) {
      operand(word);
      continue;
    }
    const auto option = std::find_if(options_.begin(), options_.end(),
                                     [&](const Option& known) { return known.name == word; });
    if (option == options_.end()) fail("unknown option: {}", word);
    if (option->takes_value && next == end) fail("{}: missing argument", word);
    option->take(option->takes_value ? *next++ : "");
  }
  return true;
}

}  // namespace iptng::tools
