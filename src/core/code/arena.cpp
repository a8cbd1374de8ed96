#include "code/arena.hpp"

#include <algorithm>
#include <new>

#include "platform/pages.hpp"

namespace iptng {
namespace {

constexpr size_t first_chunk = 1024;
constexpr size_t heap_until = 256 << 10;

}  // namespace

void Arena::Free::operator()(std::byte* chunk) const {
  if (is_huge_page) {
    unmap_huge_page(chunk);
  } else {
    ::operator delete (chunk, std::align_val_t{line});
  }
}

void Arena::grow(size_t needed) {
  const bool huge = footprint_ >= heap_until && needed <= huge_page_size;
  const size_t size =
      huge ? huge_page_size : std::max({first_chunk, footprint_ / line * line, needed});
  std::unique_ptr<std::byte, Free> chunk(
      huge ? map_huge_page()
           : static_cast<std::byte*>(::operator new (size, std::align_val_t{line})),
      Free{huge});
  next_ = chunks_.emplace_back(std::move(chunk)).get();
  left_ = size;
  footprint_ += size;
}

}  // namespace iptng
