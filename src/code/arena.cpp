#include "code/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace iptng {
namespace {

constexpr size_t first_chunk = 256;
constexpr size_t huge_page = 2 << 20;
constexpr size_t heap_until = 256 << 10;

std::byte* map_huge_page() {
  size_t space = 2 * huge_page;
  void* const mapping =
      mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* aligned = mapping;
  auto* const page = static_cast<std::byte*>(std::align(huge_page, huge_page, aligned, space));
  if (page != mapping) munmap(mapping, 2 * huge_page - space);
  munmap(page + huge_page, space - huge_page);
#ifdef MADV_HUGEPAGE
  madvise(page, huge_page, MADV_HUGEPAGE);
#endif
  return page;
}

}  // namespace

void Arena::Free::operator()(std::byte* chunk) const {
  if (mapped_size != 0) {
    munmap(chunk, mapped_size);
  } else {
    ::operator delete (chunk, std::align_val_t{line});
  }
}

void Arena::grow(size_t needed) {
  const bool huge = footprint_ >= heap_until && needed <= huge_page;
  const size_t size = huge ? huge_page : std::max({first_chunk, footprint_, needed});
  std::unique_ptr<std::byte, Free> chunk(
      huge ? map_huge_page()
           : static_cast<std::byte*>(::operator new (size, std::align_val_t{line})),
      Free{huge ? size : 0});
  next_ = chunks_.emplace_back(std::move(chunk)).get();
  left_ = size;
  footprint_ += size;
}

}  // namespace iptng
