#include "image/file_bytes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "image/allocation.hpp"

namespace iptng {
namespace {

// Up to here, reading is cheaper than mapping. It also leaves the kernel's 65,530 mappings per
// process to the sections that need them.
constexpr uint64_t largest_copy = 32 << 10;

}  // namespace

int FileRange::examine() {
  if (name.size() >= FILENAME_MAX) return -pte_invalid;
  struct stat status {};
  if (stat(name.c_str(), &status) != 0) return -pte_bad_file;
  file_size = static_cast<uint64_t>(status.st_size);
  modified = status.st_mtime;
  if (offset >= file_size) return -pte_invalid;
  size = std::min(size, file_size - offset);
  return 0;
}

FileBytes::~FileBytes() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

int FileBytes::load(const FileRange& range) {
  // Without O_NONBLOCK, a pipe put in the file's place would hang us.
  const int file = open(range.name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return -pte_bad_file;
  int result = 0;
  struct stat status {};
  if (fstat(file, &status) != 0 || S_ISDIR(status.st_mode)) {
    result = -pte_bad_file;
  } else if (static_cast<uint64_t>(status.st_size) != range.file_size ||
             status.st_mtime != range.modified) {
    result = -pte_bad_image;
  } else if (range.size <= largest_copy) {
    result = or_nomem([&] { return read(file, range); });
  } else {
    result = map(file, range);
  }
  close(file);
  return result;
}

int FileBytes::read(int file, const FileRange& range) {
  copy_.resize(range.size);
  for (size_t done = 0; done < copy_.size();) {
    const ssize_t count =
        pread(file, &copy_[done], copy_.size() - done, static_cast<off_t>(range.offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count == 0 ? -pte_bad_image : -pte_bad_file;
    done += static_cast<size_t>(count);
  }
  bytes_ = copy_;
  return 0;
}

int FileBytes::map(int file, const FileRange& range) {
  const uint64_t lead = range.offset % static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  void* const start = mmap(nullptr, lead + range.size, PROT_READ, MAP_PRIVATE, file,
                           static_cast<off_t>(range.offset - lead));
  if (start == MAP_FAILED) return errno == ENOMEM ? -pte_nomem : -pte_bad_file;
  mapping_ = {static_cast<uint8_t*>(start), lead + range.size};
  bytes_ = mapping_.subspan(lead);
  return 0;
}

}  // namespace iptng
