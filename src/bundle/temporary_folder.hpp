// A folder that goes away with the program, however that ends.
#pragma once

#include <sys/types.h>

#include <string>

namespace iptng::bundle {

// A signal handler cannot remove a tree of files, and SIGKILL has none. So a child process does it,
// when the pipe to it closes. Make one only while the program has a single thread.
class TemporaryFolder {
 public:
  // In `parent`, or else in $TMPDIR.
  explicit TemporaryFolder(const std::string& parent = {});
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  int lifeline_ = -1;
  pid_t remover_ = -1;
};

}  // namespace iptng::bundle
