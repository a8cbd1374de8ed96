#include "perf/data/code.hpp"

#include <iptng/image.h>

#include <utility>

#include "perf/data/failure.hpp"

namespace iptng::perf {
namespace {

// For decoded code. The cache also counts each section's size, though only the pages that ran take
// memory, so every file raises the limit by its own.
constexpr uint64_t decoded_code_memory = 64 << 20;

}  // namespace

Code::Code(Binaries& binaries)
    : binaries_(binaries), cache_(pt_iscache_alloc(nullptr), pt_iscache_free) {
  if (!cache_) throw std::bad_alloc();
}

void Code::add(pt_image* image, const Mapping& mapping, const pt_asid* asid) {
  const Binary& binary = binaries_.look_up(mapping);
  if (!binary.is_found()) return;
  const uint64_t size = mapping.end - mapping.start;
  if (!binary.is_read_by_address) {
    const uint64_t offset = mapping.offset + binary.facts.text_offset;
    return add_file(image, binary, {mapping.start, size, offset}, asid);
  }
  const uint64_t origin = binary.kind == Binary::Kind::kernel ? mapping.offset : mapping.start;
  for (const Segment& segment : binary.facts.segments) {
    const uint64_t first = std::max(origin, segment.address);
    const uint64_t in_mapping = first - origin;
    const uint64_t in_segment = first - segment.address;
    if (in_mapping >= size || in_segment >= segment.size) continue;
    add_file(image, binary,
             {mapping.start + in_mapping, std::min(size - in_mapping, segment.size - in_segment),
              segment.offset + in_segment},
             asid);
  }
}

void Code::add_kcore(pt_image* image, const pt_asid* asid) {
  if (binaries_.kcore().empty()) return;
  add(image, {kernel_start, UINT64_MAX, kernel_start, &binaries_.kernel()}, asid);
}

void Code::add_poked(pt_image* image, const std::map<uint64_t, uint8_t>& bytes,
                     const pt_asid* asid) {
  for (auto at = bytes.begin(); at != bytes.end();) {
    const uint64_t start = at->first;
    std::vector<uint8_t> run;
    for (; at != bytes.end() && at->first == start + run.size(); ++at) run.push_back(at->second);
    or_throw(iptng_image_add_memory(image, run.data(), run.size(), asid, start, 0));
  }
}

void Code::add_file(pt_image* image, const Binary& binary, const Segment& part,
                    const pt_asid* asid) {
  const int isid = or_throw(
      pt_iscache_add_file(cache_.get(), binary.path, part.offset, part.size, part.address));
  if (isid < 0) return;
  or_throw(pt_image_add_cached(image, cache_.get(), isid, asid));

  uint64_t& largest = largest_section_[binary.path];
  const uint64_t size = std::min(part.size, binary.facts.file_size);
  if (size <= largest) return;
  largest_sections_size_ += size - std::exchange(largest, size);
  pt_iscache_set_limit(cache_.get(), decoded_code_memory + largest_sections_size_);
}

}  // namespace iptng::perf
