#include "bundle/temporary_folder.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "platform/failure.hpp"
#include "platform/file.hpp"

namespace iptng::bundle {
namespace {

// It leaves the process group, which a terminal's signals reach. It also closes the descriptors
// that it has inherited, so that it keeps no pipeline and no other remover waiting.
[[noreturn]] void remove_when_closed(int lifeline, const std::string& folder) {
  setsid();
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) {
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  _exit(0);
}

}  // namespace

TemporaryFolder::TemporaryFolder(const std::string& parent) {
  const std::string place = parent.empty() ? File::temporary_folder() : parent;
  path_ = std::filesystem::absolute(place) / ".iptng-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) fail_to("create a folder in " + place);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) == 0) remover_ = fork();
  if (remover_ < 0) {
    rmdir(path_.c_str());
    fail_to("start a process");
  }
  if (remover_ == 0) remove_when_closed(ends[0], path_);
  close(ends[0]);
  lifeline_ = ends[1];
}

TemporaryFolder::~TemporaryFolder() {
  close(lifeline_);
  waitpid(remover_, nullptr, 0);
}

}  // namespace iptng::bundle
