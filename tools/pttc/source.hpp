// The text of a .ptt file, as lines that know where they came from.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pttc/mistake.hpp"

namespace iptng::pttc {

// A Mistake and its place, in the form that editors follow. It is no std::exception, since those
// are printed behind the program's name.
struct Diagnostic {
  std::string text;
};

struct Line {
  std::shared_ptr<const std::string> file;
  size_t number;
  std::string code;                    // Before the first semicolon.
  std::optional<std::string> comment;  // After it.
  bool in_block;                       // Within %if, %macro or %rep.

  // Calls `action`, and holds this line responsible for any Mistake.
  template <typename Action>
  void blame(const Action& action) const {
    try {
      action();
    } catch (const Mistake& mistake) {
      throw Diagnostic{fmt::format("{}:{}: error: {}\n", *file, number, mistake.what())};
    }
  }
};

// A text file, without a byte order mark and with each line ended by LF alone.
std::string read_text(const std::filesystem::path& path);

// The lines of `text`, which was read from `path`. Those of included files stand in their place.
std::vector<Line> source_lines(const std::filesystem::path& path, std::string_view text);

}  // namespace iptng::pttc
