#include "platform/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "platform/failure.hpp"

namespace iptng {
namespace {

constexpr size_t copy_size = 256 << 10;

// Waits for some bytes, and returns how many came: 0 at the end.
size_t read_some(int descriptor, std::span<uint8_t> bytes) {
  for (;;) {
    const ssize_t count = ::read(descriptor, bytes.data(), bytes.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR && errno != EAGAIN) fail_to("read it");
    pollfd readable{descriptor, POLLIN, 0};
    poll(&readable, 1, -1);
  }
}

File copy_of_stream(int descriptor, std::string_view magic) {
  File copy = File::temporary();
  std::vector<uint8_t> bytes(copy_size);
  bool checked = false;
  while (const size_t count = read_some(descriptor, bytes)) {
    copy.append(ByteSpan(bytes).first(count));
    if (checked || copy.size() < magic.size()) continue;
    if (!std::ranges::equal(copy.read(0, magic.size()), magic)) break;
    checked = true;
  }
  return copy;
}

}  // namespace

File File::open(const std::string& path, std::string_view magic) {
  const File named(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!named.is_open()) fail_to("open it");
  return from_descriptor(named.descriptor_, magic);
}

File File::from_descriptor(int descriptor, std::string_view magic) {
  struct stat status {};
  if (fstat(descriptor, &status) < 0) fail_to("read it");
  if (!S_ISREG(status.st_mode)) return copy_of_stream(descriptor, magic);
  File file(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!file.is_open()) fail_to("read it");
  file.size_ = static_cast<uint64_t>(status.st_size);
  return file;
}

File File::copy_of(const std::string& path) { return copy_of_stream(open(path).descriptor_, {}); }

std::string File::temporary_folder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

File File::temporary() {
  std::string path = temporary_folder() + "/iptng-XXXXXX";
  File file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) fail_to("create a temporary file in " + temporary_folder());
  unlink(path.c_str());
  return file;
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(size_, other.size_);
  return *this;
}

File::~File() {
  if (is_open()) close(descriptor_);
}

void File::read(uint64_t offset, std::span<uint8_t> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to("read at offset " + std::to_string(offset));
    if (count == 0) throw FileShrunk("the file has shrunk below offset " + std::to_string(offset));
    offset += static_cast<size_t>(count);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

std::vector<uint8_t> File::read(uint64_t offset, size_t size) const {
  std::vector<uint8_t> bytes(size);
  read(offset, bytes);
  return bytes;
}

MappedBytes File::map(uint64_t offset, size_t size) const {
  const size_t lead = offset % static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t length = std::max<size_t>(lead + size, 1);
  void* const start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                           descriptor_, static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED) fail_to("map " + std::to_string(size) + " bytes of trace");
  return {.pages = {start, [length](void* pages) { munmap(pages, length); }},
          .pages_size = length,
          .bytes = {static_cast<uint8_t*>(start) + lead, size}};
}

void File::write(uint64_t offset, ByteSpan bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to("write a temporary file in " + temporary_folder());
    offset += static_cast<size_t>(count);
    size_ = std::max(size_, offset);
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

}  // namespace iptng
