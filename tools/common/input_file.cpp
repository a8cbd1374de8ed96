#include "common/input_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace iptng::tools {
namespace {

std::FILE* open_stream(const std::string& path) {
  std::FILE* const stream = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (stream == nullptr) fail_with_errno("open", path);
  return stream;
}

bool is_pipe(const struct stat& status) {
  return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
}

}  // namespace

void fail_beyond_end(std::string_view path, uint64_t offset, uint64_t size) {
  if (size == 0) fail("failed to load {}: it is empty", path);
  fail("bad offset {:#x} into {}: it has only {:#x} bytes", offset, path, size);
}

void InputFile::close(std::FILE* stream) {
  if (stream != stdin) std::fclose(stream);
}

InputFile::InputFile(const std::string& path)
    : path_(path == "-" ? "standard input" : path), stream_(open_stream(path)) {
  struct stat status {};
  if (fstat(descriptor(), &status) != 0) fail_with_errno("open", path_);
  if (S_ISDIR(status.st_mode)) fail("failed to open {}: it is a directory", path_);
  if (is_pipe(status)) return;
  if (!S_ISREG(status.st_mode)) fail("failed to open {}: it is a device", path_);
  size_ = static_cast<uint64_t>(status.st_size);
}

InputFile InputFile::regular(const std::string& path) {
  // Opening a named pipe would wait for its writer.
  struct stat status {};
  if (path == "-" || (stat(path.c_str(), &status) == 0 && is_pipe(status))) {
    fail("failed to open {}: a pipe cannot be used here", path);
  }
  return InputFile(path);
}

std::span<const uint8_t> InputFile::load(uint64_t most) {
  // A mapped file may be larger than memory. What cannot be mapped is read.
  const size_t size = std::min(size_, most);
  if (void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor(), 0);
      start != MAP_FAILED) {
    mapping_.reset(start, [size](void* mapped) { munmap(mapped, size); });
    return {static_cast<const uint8_t*>(start), size};
  }
  while (copy_.size() < most && !std::feof(stream_.get())) {
    const size_t used = copy_.size();
    const size_t wanted = std::min<uint64_t>(most - used, 1 << 16);
    copy_.resize(used + wanted);
    copy_.resize(used + std::fread(&copy_[used], 1, wanted, stream_.get()));
    if (std::ferror(stream_.get())) fail_with_errno("load", path_);
  }
  return copy_;
}

}  // namespace iptng::tools
