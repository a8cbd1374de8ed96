#include "platform/file_bytes.hpp"

#include <algorithm>
#include <cstdio>

#include "platform/allocation.hpp"
#include "platform/system_file.hpp"

namespace iptng {
namespace {

// Up to here, reading is cheaper than mapping. It also leaves the kernel's 65,530 mappings per
// process to the sections that need them.
constexpr uint64_t largest_copy = 32 << 10;

}  // namespace

int FileRange::examine() {
  if (name.size() >= FILENAME_MAX) return -pte_invalid;
  const std::optional<FileState> state = SystemFile::state_of(name.c_str());
  if (!state) return -pte_bad_file;
  file_size = state->size;
  modified = state->modified;
  if (offset >= file_size) return -pte_invalid;
  size = std::min(size, file_size - offset);
  return 0;
}

FileBytes::~FileBytes() {
  if (!mapping_.empty()) SystemFile::unmap(mapping_);
}

int FileBytes::load(const FileRange& range) {
  const SystemFile file(range.name.c_str());
  const std::optional<FileState> state = file.state();
  if (!state) return -pte_bad_file;
  if (state->size != range.file_size || state->modified != range.modified) return -pte_bad_image;
  return range.size <= largest_copy ? or_nomem([&] { return read(file, range); })
                                    : map(file, range);
}

int FileBytes::read(const SystemFile& file, const FileRange& range) {
  copy_.resize(static_cast<size_t>(range.size));
  if (const int status = file.read(range.offset, copy_); status < 0) return status;
  bytes_ = copy_;
  return 0;
}

int FileBytes::map(const SystemFile& file, const FileRange& range) {
  const auto lead = static_cast<size_t>(range.offset % SystemFile::mapping_unit());
  if (range.size > PTRDIFF_MAX - lead) return -pte_nomem;  // It can be, in a 32-bit process.
  const size_t size = lead + static_cast<size_t>(range.size);
  if (const int status = file.map(range.offset - lead, size, mapping_); status < 0) return status;
  bytes_ = mapping_.subspan(lead);
  return 0;
}

}  // namespace iptng
