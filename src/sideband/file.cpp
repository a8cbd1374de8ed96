#include "sideband/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/allocation.hpp"

namespace iptng::sideband {
namespace {

int read_range(int file, uint64_t begin, uint64_t end, std::vector<uint8_t>& bytes) {
  struct stat status {};
  const off_t size = lseek(file, 0, SEEK_END);
  if (size < 0 || fstat(file, &status) != 0 || S_ISDIR(status.st_mode)) return -pte_bad_file;
  end = std::min(end, static_cast<uint64_t>(size));
  if (begin > end) return -pte_invalid;

  bytes.resize(end - begin);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pread(file, &bytes[done], bytes.size() - done, static_cast<off_t>(begin + done));
    if (count > 0) {
      done += static_cast<size_t>(count);
    } else if (count == 0 || errno != EINTR) {
      return -pte_bad_file;
    }
  }
  return 0;
}

}  // namespace

int read_file(const char* name, uint64_t begin, uint64_t end, std::vector<uint8_t>& bytes) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return -pte_bad_file;
  const int status = or_nomem([&] { return read_range(file, begin, end, bytes); });
  close(file);
  return status;
}

}  // namespace iptng::sideband
