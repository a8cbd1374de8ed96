// The bytes that a thread sees at an address.
#pragma once

#include "platform/file_bytes.hpp"
#include "recording/timeline.hpp"

namespace iptng::recording {

// Addresses that show adjacent bytes of one file or patch, under one mapping.
struct CodeRegion {
  uint64_t start = 0;
  uint64_t end = 0;
  const uint8_t* bytes = nullptr;  // At `start`. Null if there is no code.
  const Binary* binary = nullptr;  // Null only for a patch where nothing is mapped.

  // Of `start` in the binary: see Placement.
  uint64_t position = 0;

  [[nodiscard]] bool contains(uint64_t address) const { return address - start < end - start; }
  [[nodiscard]] uint64_t position_of(uint64_t address) const { return address - start + position; }
  [[nodiscard]] ByteSpan from(uint64_t address) const {
    return {bytes + (address - start), end - address};
  }
};

// Addresses whose *positions* in a binary are adjacent. A position is what its names go by, and is
// the same wherever the binary is loaded. It is the offset in the file, if that has the names; else
// the address in kallsyms, or the offset in a function that the kernel has generated.
struct Placement {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t bias = 0;  // From an address to its position.
};

// Calls `visit` with each part of a mapping that its file may have, as a segment to load. Where
// they overlap, later ones count.
template <class Visit>
void for_each_segment(const Mapping& mapping, const Binary& binary, Visit visit) {
  const uint64_t size = mapping.end - mapping.start;
  if (!binary.is_read_by_address) {
    return visit(Segment{mapping.start, size, mapping.offset + binary.facts.text_offset});
  }
  const uint64_t origin = binary.kind == Binary::Kind::kernel ? mapping.offset : mapping.start;
  for (const Segment& segment : binary.facts.segments) {
    const uint64_t first = std::max(origin, segment.address);
    const uint64_t in_mapping = first - origin;
    const uint64_t in_segment = first - segment.address;
    if (in_mapping >= size || in_segment >= segment.size) continue;
    visit(Segment{mapping.start + in_mapping,
                  std::min(size - in_mapping, segment.size - in_segment),
                  segment.offset + in_segment});
  }
}

// Any thread may use it. A file is loaded when its code is first asked for, and then stays.
class Code {
 public:
  Code(const Timeline& timeline, const Binaries& binaries)
      : timeline_(timeline), binaries_(binaries), loaded_(binaries.size()) {}

  // No region holds both user and kernel addresses.
  [[nodiscard]] CodeRegion at(const Space& space, uint64_t address) const;

  // Around an address in the mapping.
  [[nodiscard]] Placement placement(const Mapping& mapping, uint64_t address) const;

  // Whether some of its code has been asked for.
  [[nodiscard]] bool has_read(const Binary& binary) const {
    return loaded_[binary.index] != nullptr;
  }

 private:
  bool narrow_to(const Mapping& mapping, uint64_t address, CodeRegion& region) const;
  [[nodiscard]] ByteSpan bytes_of(const Binary& binary) const;

  const Timeline& timeline_;
  const Binaries& binaries_;
  mutable std::vector<std::atomic<const FileBytes*>> loaded_;  // By the index of a binary.
  mutable std::mutex mutex_;
  mutable std::map<std::string_view, FileBytes> files_;  // By path.
};

}  // namespace iptng::recording
