#include <sys/mman.h>

#include <memory>
#include <new>

#include "platform/pages.hpp"

namespace iptng {

// A huge page must be aligned, so this maps twice as much and gives back both ends.
std::byte* map_huge_page() {
  size_t space = 2 * huge_page_size;
  void* const mapping =
      mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* aligned = mapping;
  auto* const page =
      static_cast<std::byte*>(std::align(huge_page_size, huge_page_size, aligned, space));
  if (page != mapping) munmap(mapping, 2 * huge_page_size - space);
  munmap(page + huge_page_size, space - huge_page_size);
#ifdef MADV_HUGEPAGE
  madvise(page, huge_page_size, MADV_HUGEPAGE);
#endif
  return page;
}

void unmap_huge_page(std::byte* page) { munmap(page, huge_page_size); }

}  // namespace iptng
