#include "iptng/unpacked_input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "bundle/archive.hpp"

namespace iptng::tools {
namespace {

// Of a file or a pipe, which keeps it. 0 if there is none.
uint8_t first_byte_of(int descriptor) {
  uint8_t byte = 0;
  std::array<int, 2> copy{};
  if (pread(descriptor, &byte, 1, 0) >= 0 || pipe2(copy.data(), O_CLOEXEC) != 0) return byte;
  const bool has_byte = tee(descriptor, copy[1], 1, 0) == 1 && read(copy[0], &byte, 1) == 1;
  close(copy[0]);
  close(copy[1]);
  return has_byte ? byte : 0;
}

}  // namespace

UnpackedInput::UnpackedInput(InputSettings& input) {
  if (input.is_raw()) return;
  int descriptor = STDIN_FILENO;
  if (input.file != "-") {
    file_.reset(std::fopen(input.file.c_str(), "rbe"));
    if (!file_) return;
    descriptor = fileno(file_.get());
  }
  if (first_byte_of(descriptor) != bundle::first_byte_of_archive) return;
  try {
    input.archive.folder = folder_.emplace().path();
    input.archive.damage = bundle::unpack(descriptor, input.archive.folder);
  } catch (const iptng::Failure& failure) {
    fail("{}: {}", input.name(), failure.what());
  }
}

}  // namespace iptng::tools
