#include "pttc/files.hpp"

#include <filesystem>
#include <fstream>

#include "common/program.hpp"

namespace iptng::pttc {
namespace {

namespace fs = std::filesystem;

// A link or a device was there before, and is not ours to remove.
void remove_files(std::span<const File> files) {
  for (const File& file : files) {
    std::error_code ignored;
    if (fs::is_regular_file(fs::symlink_status(file.name, ignored))) fs::remove(file.name, ignored);
  }
}

}  // namespace

void write_files(std::span<const File> files) {
  size_t touched = 0;
  try {
    for (const File& file : files) {
      std::ofstream stream{file.name, std::ios::binary};
      if (!stream) tools::fail_with_errno("create", file.name);
      ++touched;
      stream << file.content;
      stream.close();
      if (!stream) tools::fail_with_errno("write", file.name);
    }
  } catch (const tools::Failure&) {
    remove_files(files.first(touched));
    throw;
  }
}

}  // namespace iptng::pttc
