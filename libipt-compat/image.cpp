#include <algorithm>

#include "api/image_handle.hpp"
#include "image/section_cache.hpp"
#include "platform/allocation.hpp"

using iptng::or_nomem;
using iptng::read_asid;

struct pt_image_section_cache {
  iptng::SectionCache core;
  std::optional<std::string> name;
};

namespace {

template <class Handle>
Handle* allocate_named(const char* name) {
  try {
    auto handle = std::make_unique<Handle>();
    if (name != nullptr) handle->name = name;
    return handle.release();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

template <class Handle>
const char* name_of(const Handle* handle) {
  return handle != nullptr && handle->name ? handle->name->c_str() : nullptr;
}

}  // namespace

pt_image_section_cache* pt_iscache_alloc(const char* name) {
  return allocate_named<pt_image_section_cache>(name);
}

void pt_iscache_free(pt_image_section_cache* iscache) { delete iscache; }

int pt_iscache_set_limit(pt_image_section_cache* iscache, uint64_t limit) {
  if (iscache == nullptr) return -pte_invalid;
  iscache->core.set_limit(limit);
  return 0;
}

const char* pt_iscache_name(const pt_image_section_cache* iscache) { return name_of(iscache); }

int pt_iscache_add_file(pt_image_section_cache* iscache, const char* filename, uint64_t offset,
                        uint64_t size, uint64_t vaddr) {
  if (iscache == nullptr || filename == nullptr) return -pte_invalid;
  return or_nomem([&] { return iscache->core.add({filename, offset, size}, vaddr); });
}

int pt_iscache_read(pt_image_section_cache* iscache, uint8_t* buffer, uint64_t size, int isid,
                    uint64_t vaddr) {
  if (iscache == nullptr || buffer == nullptr || size == 0) return -pte_invalid;
  const std::span room(buffer, static_cast<size_t>(std::min<uint64_t>(size, UINT16_MAX)));
  return or_nomem([&] { return iscache->core.read(room, isid, vaddr); });
}

pt_image* pt_image_alloc(const char* name) { return allocate_named<pt_image>(name); }

void pt_image_free(pt_image* image) { delete image; }

const char* pt_image_name(const pt_image* image) { return name_of(image); }

int pt_image_add_file(pt_image* image, const char* filename, uint64_t offset, uint64_t size,
                      const pt_asid* asid, uint64_t vaddr) {
  if (image == nullptr || filename == nullptr) return -pte_invalid;
  return or_nomem([&] {
    iptng::FileRange range{filename, offset, size};
    if (const int status = range.examine(); status < 0) return status;
    image->core.add(std::make_shared<iptng::Section>(std::move(range)), vaddr, 0, read_asid(asid));
    return 0;
  });
}

int pt_image_add_cached(pt_image* image, pt_image_section_cache* iscache, int isid,
                        const pt_asid* asid) {
  if (image == nullptr || iscache == nullptr) return -pte_invalid;
  const auto entry = iscache->core.find(isid);
  if (!entry) return -pte_bad_image;
  return or_nomem([&] {
    image->core.add(entry->section, entry->address, isid, read_asid(asid));
    return 0;
  });
}

int pt_image_copy(pt_image* image, const pt_image* src) {
  return image != nullptr && src != nullptr ? image->core.add_all(src->core) : -pte_invalid;
}

int pt_image_remove_by_filename(pt_image* image, const char* filename, const pt_asid* asid) {
  if (image == nullptr || filename == nullptr) return -pte_invalid;
  return image->core.remove(read_asid(asid), filename);
}

int pt_image_remove_by_asid(pt_image* image, const pt_asid* asid) {
  return image != nullptr ? image->core.remove(read_asid(asid)) : -pte_invalid;
}

int pt_image_set_callback(pt_image* image, read_memory_callback_t* callback, void* context) {
  if (image == nullptr) return -pte_invalid;
  image->core.set_callback({callback, context});
  return 0;
}
