// yasm works on a copy of the source, in a temporary folder. The copy is clean text, which yasm
// needs, and starts with two more lines: one asks for a full map, and one names the original, for
// yasm's messages. Nothing reaches the user's folder before the whole source has been found good.
#include "pttc/assembler.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include "common/input_file.hpp"
#include "pttc/files.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    const char* const chosen = std::getenv("TMPDIR");
    const fs::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string name = fs::absolute(parent / "pttc-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) {
      tools::fail_with_errno("create a folder in", parent.native());
    }
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  fs::path path_;
};

// A %line ends in a file's name, but is read like any other line. So what would start a comment, a
// string, a macro or a new line must go.
std::string name_for_messages(std::string name) {
  const auto special = [](unsigned char c) { return c < ' ' || std::strchr(";\"'%\\", c); };
  std::ranges::replace_if(name, special, '?');
  return name;
}

void run_yasm(std::vector<std::string> arguments, const std::string& source_name) {
  std::string program = "yasm";
  std::vector<char*> argv{program.data()};
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  std::signal(SIGCHLD, SIG_DFL);  // If our parent ignored it, there would be no status to wait for.
  pid_t child = 0;
  errno = posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ);
  if (errno == ENOENT) tools::fail("yasm is not in PATH; install the package yasm");
  int status = 0;
  if (errno != 0 || waitpid(child, &status, 0) < 0) tools::fail_with_errno("run", program);
  if (WIFSIGNALED(status)) {
    tools::fail("yasm died on {}: {}", source_name, strsignal(WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) != 0) tools::fail("yasm failed to assemble {}", source_name);
}

std::string contents(const std::string& path) {
  return std::string{as_text(tools::InputFile{path}.load())};
}

// The map has an origin either way. The listing shows an `org`, however it was written, like this.
bool lists_org(std::string_view listing) {
  while (!listing.empty()) {
    std::string_view line = take_line(listing);
    take_word(line);  // The line's number.
    skip_blanks(line);
    if (skip(line, "[") && lower(take_word(line)) == "org") return true;
  }
  return false;
}

}  // namespace

Assembly assemble(const fs::path& path, std::string_view text) {
  const TemporaryFolder folder;
  const std::string source = folder / "source";
  const std::string image = folder / "image";
  const std::string listing = folder / "listing";
  const std::string map = folder / "map";

  write_files(std::array{
      File{source, fmt::format("[map all]\n%line 0+1 {}\n{}", name_for_messages(path), text)}});
  run_yasm({source, "-f", "bin", "-o", image, "-L", "nasm", "-l", listing, "--mapfile=" + map, "-I",
            fs::absolute(path).remove_filename()},
           path);
  // yasm does not notice a full disk, and leaves its files short. One more write finds out.
  write_files(std::array{File{folder / "probe", "\n"}});

  Assembly assembly{contents(image), contents(listing), parse_map(contents(map)), false};
  assembly.has_org = lists_org(assembly.listing);
  return assembly;
}

}  // namespace iptng::pttc
