#include "api/image_code.hpp"

#include <iptng/image.h>

#include <utility>

#include "perf/failure.hpp"

namespace iptng::api {
namespace {

// For decoded code. The cache also counts each section's size, though only the pages that ran take
// memory, so every file raises the limit by its own.
constexpr uint64_t decoded_code_memory = 64 << 20;

}  // namespace

ImageCode::ImageCode(const Binaries& binaries)
    : binaries_(binaries), cache_(pt_iscache_alloc(nullptr), pt_iscache_free) {
  if (!cache_) throw std::bad_alloc();
}

void ImageCode::add(pt_image* image, const Mapping& mapping, const pt_asid* asid) {
  const Binary& binary = binaries_.look_up(mapping);
  if (!binary.is_found()) return;
  for_each_segment(mapping, binary,
                   [&](const Segment& part) { add_file(image, binary, part, asid); });
}

void ImageCode::add_kcore(pt_image* image, const pt_asid* asid) {
  if (const Binary* const kernel = binaries_.kernel_in_kcore()) {
    add(image, {kernel_start, UINT64_MAX, kernel_start, kernel}, asid);
  }
}

void ImageCode::add_patches(pt_image* image, const Mappings& mappings, Tree patches, ByteSpan bytes,
                            const pt_asid* asid) {
  for (const Mapping& patch : mappings.all(patches)) {
    or_throw(iptng_image_add_memory(image, &bytes[patch.offset], patch.end - patch.start, asid,
                                    patch.start, 0));
  }
}

void ImageCode::add_file(pt_image* image, const Binary& binary, const Segment& part,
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

}  // namespace iptng::api
