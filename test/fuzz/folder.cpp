#include "folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>

namespace iptng::fuzz {
namespace {

bool confined = false;

// The folder holds no links, so a path's text tells where it leads.
bool may_open(std::string_view path) {
  return !confined || (path.starts_with(folder()) && path.find("..") == std::string_view::npos);
}

}  // namespace

const std::string& folder() {
  static const Scratch scratch;
  static const std::string path = [] {
    confined = true;
    setenv("TMPDIR", scratch.path("").c_str(), 1);
    return scratch.path("");
  }();
  return path;
}

// Unlike a file that is emptied first, one that is overwritten is not flushed to the disk.
std::string put_file(std::string_view name, const Bytes& bytes) {
  std::string path = folder() + std::string(name);
  const int file = open(path.c_str(), O_WRONLY | O_CREAT, 0600);
  require(write(file, bytes.data(), bytes.size()) == std::ssize(bytes) &&
              ftruncate(file, std::ssize(bytes)) == 0 && close(file) == 0,
          "a scratch file can be written");
  return path;
}

}  // namespace iptng::fuzz

// Takes the place of the C library's, for the libraries under test too.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" [[gnu::visibility("default")]] int open(const char* path, int flags, ...) {
  if (!iptng::fuzz::may_open(path)) {
    errno = ENOENT;
    return -1;
  }
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return openat(AT_FDCWD, path, flags, mode);
}
