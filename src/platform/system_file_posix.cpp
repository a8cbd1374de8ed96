#include <fcntl.h>
#include <intel-pt.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "platform/system_file.hpp"

namespace iptng {

static_assert(sizeof(off_t) == 8, "A 32-bit build needs _FILE_OFFSET_BITS=64.");

std::optional<FileState> SystemFile::state_of(const char* name) {
  struct stat status {};
  if (stat(name, &status) != 0) return std::nullopt;
  return FileState{static_cast<uint64_t>(status.st_size), status.st_mtime};
}

size_t SystemFile::mapping_unit() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void SystemFile::unmap(std::span<uint8_t> mapping) { munmap(mapping.data(), mapping.size()); }

// Without O_NONBLOCK, a pipe put in the file's place would hang us.
SystemFile::SystemFile(const char* name)
    : descriptor_(open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}

SystemFile::~SystemFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<FileState> SystemFile::state() const {
  struct stat status {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0 || S_ISDIR(status.st_mode)) {
    return std::nullopt;
  }
  return FileState{static_cast<uint64_t>(status.st_size), status.st_mtime};
}

int SystemFile::read(uint64_t offset, std::span<uint8_t> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count == 0 ? -pte_bad_image : -pte_bad_file;
    offset += static_cast<size_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
  return 0;
}

int SystemFile::map(uint64_t offset, size_t size, std::span<uint8_t>& mapping) const {
  void* const start =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_, static_cast<off_t>(offset));
  if (start == MAP_FAILED) return errno == ENOMEM ? -pte_nomem : -pte_bad_file;
  mapping = {static_cast<uint8_t*>(start), size};
  return 0;
}

}  // namespace iptng
