#include "pttc/source.hpp"

#include <set>

#include "common/input_file.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {
namespace {

namespace fs = std::filesystem;

bool opens_block(std::string_view keyword) {
  return keyword.starts_with("if") || keyword == "rep" || keyword == "macro" || keyword == "imacro";
}

bool closes_block(std::string_view keyword) {
  return keyword == "endif" || keyword == "endrep" || keyword == "endmacro" || keyword == "endm";
}

// Follows yasm's preprocessor as far as directives need it: into included files, and in and out of
// the blocks that may be assembled any number of times.
class Reader {
 public:
  explicit Reader(fs::path folder) : folder_(std::move(folder)) {}

  // NOLINTNEXTLINE(misc-no-recursion): an included file may include others.
  void read(const fs::path& path, std::string_view text) {
    const auto file = std::make_shared<const std::string>(path);
    for (size_t number = 1; !text.empty(); ++number) {
      std::string_view rest = take_line(text);
      std::string_view code = take(rest, rest.find(';'));
      const auto comment = skip(rest, ";") ? std::optional<std::string>{rest} : std::nullopt;
      lines_.push_back({file, number, std::string{code}, comment, depth_ > 0});

      skip_blanks(code);
      if (!skip(code, "%")) continue;
      const std::string keyword = lower(take_name(code));
      if (opens_block(keyword)) ++depth_;
      if (closes_block(keyword)) --depth_;
      if (keyword != "include") continue;
      if (const auto included = file_to_follow(path, trim(code))) {
        read(*included, read_text(*included));
      }
    }
  }

  std::vector<Line> lines() && { return std::move(lines_); }

 private:
  // Inside a block, yasm may not have followed the %include. The file may be missing then, or be
  // one that is being read.
  std::optional<fs::path> file_to_follow(const fs::path& includer, std::string_view quoted) {
    const std::string_view name = quoted.size() < 2 ? "" : quoted.substr(1, quoted.size() - 2);
    for (const fs::path& path : {includer.parent_path() / name, folder_ / name}) {
      if (std::error_code ignored; !fs::is_regular_file(path, ignored)) continue;
      if (depth_ > 0 && !seen_in_blocks_.insert(fs::canonical(path)).second) return {};
      return path;
    }
    if (depth_ > 0) return {};
    lines_.back().blame([&] {
      throw Mistake{reason::no_file, "{} must be a plain file name", quoted};
    });
    return {};
  }

  fs::path folder_;
  std::vector<Line> lines_;
  int depth_ = 0;
  std::set<fs::path> seen_in_blocks_;
};

}  // namespace

std::string read_text(const fs::path& path) {
  auto file = tools::InputFile::regular(path);
  std::string_view rest = as_text(file.load());
  if (rest.find('\0') != std::string_view::npos) {
    tools::fail("failed to load {}: it is not text in ASCII or UTF-8", file.path());
  }
  skip(rest, "\xef\xbb\xbf");

  std::string text;
  while (!rest.empty()) text.append(take_line(rest)) += '\n';
  return text;
}

std::vector<Line> source_lines(const fs::path& path, std::string_view text) {
  Reader reader{path.parent_path()};
  reader.read(path, text);
  return std::move(reader).lines();
}

}  // namespace iptng::pttc
