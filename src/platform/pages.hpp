// Memory straight from the system, for the libraries' largest tables.
#pragma once

#include <cstddef>

namespace iptng {

inline constexpr size_t huge_page_size = 2 << 20;

// `huge_page_size` bytes, in one page if the system has such pages. Throws std::bad_alloc.
std::byte* map_huge_page();
void unmap_huge_page(std::byte* page);

}  // namespace iptng
