#include "recording/code.hpp"

namespace iptng::recording {

// The layers, from the top: the process's mappings, patches, the kernel's mappings, and all of
// kcore, which also holds code that no record announces. Where one has no code, the next shows.
CodeRegion Code::at(const Space& space, uint64_t address) const {
  CodeRegion region{0, kernel_start};
  if (address >= kernel_start) region = {kernel_start, UINT64_MAX};
  const auto look_in = [&](Tree tree) {
    const Mappings::Extent extent = timeline_.mappings().around(tree, address);
    region.start = std::max(region.start, extent.start);
    region.end = std::min(region.end, extent.end);
    return extent.mapping;
  };

  const Mapping* const own = look_in(space.user);
  if (own != nullptr && narrow_to(*own, address, region)) return region;
  const Mapping* const patch = look_in(space.patches);
  const Mapping* const kernel = look_in(space.kernel);
  const Binary* const kcore = address >= kernel_start ? binaries_.kernel_in_kcore() : nullptr;
  if (patch != nullptr) {
    const Placement place =
        kernel != nullptr ? placement(*kernel, address) : Placement{0, UINT64_MAX, 0};
    region.start = std::max(region.start, place.start);
    region.end = std::min(region.end, place.end);
    region.bytes = timeline_.patch_bytes().data() + patch->offset + (region.start - patch->start);
    region.binary = kernel != nullptr ? &binaries_.look_up(*kernel) : kcore;
    region.position = region.start + place.bias;
    return region;
  }
  if (kernel != nullptr && narrow_to(*kernel, address, region)) return region;
  const bool is_late = kernel != nullptr && binary_of(*kernel).is_late;
  if (kcore != nullptr && !is_late &&
      narrow_to({kernel_start, UINT64_MAX, kernel_start, kcore}, address, region)) {
    return region;
  }
  return {};
}

Placement Code::placement(const Mapping& mapping, uint64_t address) const {
  const Binary& binary = binaries_.look_up(mapping);
  if (!binary.has_own_symbols()) {
    const uint64_t bias = binary.is_one_function() ? -binary.address
                          : binary.kind == Binary::Kind::kernel
                              ? mapping.offset - mapping.start - binaries_.kallsyms_shift()
                              : 0;
    return {mapping.start, mapping.end, bias};
  }
  Placement found{address, address + 1, 0};
  for_each_segment(mapping, binary, [&](const Segment& part) {
    if (address - part.address < part.size)
      found = {part.address, part.address + part.size, part.offset - part.address};
  });
  return found;
}

// Returns false, and leaves the region alone, if the mapping has no code at `address`.
bool Code::narrow_to(const Mapping& mapping, uint64_t address, CodeRegion& region) const {
  const Binary& binary = binaries_.look_up(mapping);
  if (!binary.is_found()) return false;
  const ByteSpan file = bytes_of(binary);
  bool is_found = false;
  for_each_segment(mapping, binary, [&](const Segment& part) {
    const uint64_t size = std::min(part.size, file.size() - std::min(part.offset, file.size()));
    if (address - part.address >= size) return;
    is_found = true;
    region.start = std::max(region.start, part.address);
    region.end = std::min(region.end, part.address + size);
    const uint64_t offset = part.offset + (region.start - part.address);
    region.bytes = file.data() + offset;
    region.binary = &binary;
    region.position =
        binary.has_own_symbols() ? offset : region.start + placement(mapping, address).bias;
  });
  return is_found;
}

// Empty if the file can no longer be read.
ByteSpan Code::bytes_of(const Binary& binary) const {
  if (const FileBytes* const file = loaded_[binary.index]) return file->bytes();
  const std::lock_guard lock(mutex_);
  FileRange whole{binary.path, 0, UINT64_MAX};
  const auto [file, is_new] = files_.try_emplace(binary.path);
  if (is_new && whole.examine() == 0 && file->second.load(whole) == -pte_nomem) {
    files_.erase(file);
    throw std::bad_alloc();
  }
  loaded_[binary.index] = &file->second;
  return file->second.bytes();
}

}  // namespace iptng::recording
