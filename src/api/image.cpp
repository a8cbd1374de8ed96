#include <iptng/image.h>

#include "api/image_handle.hpp"
#include "platform/allocation.hpp"

using iptng::or_nomem;

int iptng_image_add_memory(pt_image* image, const void* bytes, uint64_t size, const pt_asid* asid,
                           uint64_t vaddr, uint32_t flags) {
  if (image == nullptr || bytes == nullptr || size == 0 || size > PTRDIFF_MAX ||
      (flags & ~uint32_t{iptng_memory_borrow}) != 0) {
    return -pte_invalid;
  }
  return or_nomem([&] {
    const std::span memory(static_cast<const uint8_t*>(bytes), static_cast<size_t>(size));
    auto section =
        flags == iptng_memory_borrow
            ? std::make_shared<iptng::Section>(memory)
            : std::make_shared<iptng::Section>(std::vector(memory.begin(), memory.end()));
    image->core.add(std::move(section), vaddr, 0, iptng::read_asid(asid));
  });
}

int iptng_image_invalidate(pt_image* image, uint64_t vaddr, uint64_t size, const pt_asid* asid) {
  if (image == nullptr) return -pte_invalid;
  if (size == 0) return 0;
  const iptng::AddressRange range{vaddr, vaddr + std::min(size - 1, ~vaddr)};
  return or_nomem([&] { image->core.invalidate(iptng::read_asid(asid), range); });
}

int iptng_image_set_stable_callback(pt_image* image, read_memory_callback_t* callback,
                                    void* context) {
  if (image == nullptr) return -pte_invalid;
  if (callback == nullptr) return pt_image_set_callback(image, nullptr, nullptr);
  return or_nomem([&] {
    image->core.set_callback(
        {callback, context, std::make_shared<iptng::StableBytes>(callback, context)});
  });
}
