#include <windows.h>

#include <new>

#include "platform/pages.hpp"

namespace iptng {

// Windows gives large pages only to a process with a special privilege, so these are small ones.
std::byte* map_huge_page() {
  void* const page =
      VirtualAlloc(nullptr, huge_page_size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (page == nullptr) throw std::bad_alloc();
  return static_cast<std::byte*>(page);
}

void unmap_huge_page(std::byte* page) { VirtualFree(page, 0, MEM_RELEASE); }

}  // namespace iptng
