#include "iptng/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "common/program.hpp"

namespace iptng::tools {
namespace {

namespace fs = std::filesystem;

// Writes and closes. On failure errno has the cause.
bool store(std::FILE* stream, std::string_view content) {
  if (stream == nullptr) return false;
  const bool written = std::fwrite(content.data(), 1, content.size(), stream) == content.size();
  return std::fclose(stream) == 0 && written;
}

// Those of the file, or those that a new one would get.
mode_t permissions_for(const std::string& path) {
  if (struct stat status{}; stat(path.c_str(), &status) == 0) return status.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

void refuse_to_overwrite(const std::string& output, const std::string& input) {
  if (std::error_code ignored; output != "-" && fs::equivalent(output, input, ignored)) {
    fail("{} is an input, and would be overwritten", output);
  }
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_ == "/dev/stdout") path_ = "-";
  if (path_ == "-") return;
  if (path_.empty()) fail("the name of the output file is empty");

  std::error_code ignored;
  const fs::file_status status = fs::status(path_, ignored);
  if (fs::is_directory(status)) fail("failed to write {}: it is a directory", path_);
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) fail_with_errno("write", path_);
  if (fs::exists(status) && !fs::is_regular_file(status)) return;

  const fs::path target = fs::exists(status) ? fs::canonical(path_) : fs::absolute(path_);
  if (access(target.parent_path().c_str(), W_OK) != 0) fail_with_errno("write", path_);
  target_ = target;
}

bool OutputFile::is_terminal() const { return path_ == "-" && isatty(STDOUT_FILENO) != 0; }

void OutputFile::write(std::string_view content) const {
  if (path_ == "-") {
    std::fwrite(content.data(), 1, content.size(), stdout);
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
      fail_with_errno("write", "standard output");
    }
  } else if (!target_.empty()) {
    replace(content);
  } else if (!store(std::fopen(path_.c_str(), "wbe"), content)) {
    fail_with_errno("write", path_);
  }
}

void OutputFile::replace(std::string_view content) const {
  std::string draft = fs::path(target_).replace_filename(".iptng-XXXXXX");
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) fail_with_errno("write", path_);
  fchmod(descriptor, permissions_for(target_));  // Some file systems have none.
  if (store(fdopen(descriptor, "wb"), content) &&
      std::rename(draft.c_str(), target_.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  std::remove(draft.c_str());
  errno = cause;
  fail_with_errno("write", path_);
}

}  // namespace iptng::tools
