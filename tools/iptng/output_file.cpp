#include "iptng/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "common/program.hpp"
#include "elf/elf_file.hpp"

namespace iptng::tools {
namespace {

namespace fs = std::filesystem;

// The draft, for a signal handler to remove.
std::atomic<const char*> unfinished = nullptr;

extern "C" void remove_draft_and_end(int signal) {
  if (const char* const draft = unfinished) unlink(draft);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_at_signals(const char* draft) {
  unfinished = draft;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ}) {
    if (std::signal(signal, remove_draft_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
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
  std::error_code ignored;
  if (output != "-" && fs::is_regular_file(output, ignored) &&
      fs::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored)) {
    fail("{} is an input, and would be overwritten", output);
  }
}

OutputFile::OutputFile(std::string path, bool may_compress) : path_(std::move(path)) {
  if (path_ == "/dev/stdout") path_ = "-";
  if (path_ == "-") {
    output_.emplace();
    return;
  }
  if (path_.empty()) fail("the name of the output file is empty");

  std::error_code ignored;
  const fs::file_status status = fs::status(path_, ignored);
  if (fs::is_directory(status)) fail("failed to write {}: it is a directory", path_);
  if (elf::read_target(path_)) fail("{} is a binary, and would be overwritten", path_);
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) fail_with_errno("write", path_);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_.reset(std::fopen(path_.c_str(), "wbe"));
  } else {
    target_ = fs::exists(status) ? fs::canonical(path_) : fs::absolute(path_);
    open_draft();
  }
  if (file_ && may_compress && (path_.ends_with(".gz") || path_.ends_with(".GZ"))) compress();
  if (!file_) fail_with_errno("write", path_);
  output_.emplace(file_.get(), path_);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) std::remove(draft_.c_str());
  unfinished = nullptr;
}

void OutputFile::open_draft() {
  std::string draft = fs::path(target_).replace_filename(".iptng-XXXXXX");
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) return;
  draft_ = std::move(draft);
  remove_at_signals(draft_.c_str());
  fchmod(descriptor, permissions_for(target_));  // Some file systems have none.
  file_.reset(fdopen(descriptor, "wb"));
}

// Higher levels take several times as long as decoding does.
void OutputFile::compress() {
  gzFile packed = gzdopen(dup(fileno(file_.get())), "wb2");
  const cookie_io_functions_t functions = {
      nullptr,
      [](void* file, const char* bytes, size_t size) {
        return static_cast<ssize_t>(gzfwrite(bytes, 1, size, static_cast<gzFile>(file)));
      },
      nullptr, [](void* file) { return gzclose(static_cast<gzFile>(file)) == Z_OK ? 0 : EOF; }};
  file_.reset(packed != nullptr ? fopencookie(packed, "w", functions) : nullptr);
}

bool OutputFile::is_terminal() const {
  return isatty(file_ ? fileno(file_.get()) : STDOUT_FILENO) != 0;
}

void OutputFile::refuse_terminal(std::string_view what) const {
  if (is_terminal()) fail("{} is not text; name a file with -o", what);
}

void OutputFile::flush() {
  output_->flush();
  if (std::fflush(file_ ? file_.get() : stdout) != 0) {
    fail_with_errno("write", file_ ? path_ : "standard output");
  }
}

void OutputFile::complete() {
  flush();
  if (!file_) return;
  if (std::fclose(file_.release()) != 0 ||
      (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0)) {
    fail_with_errno("write", path_);
  }
  unfinished = nullptr;
  draft_.clear();
}

}  // namespace iptng::tools
