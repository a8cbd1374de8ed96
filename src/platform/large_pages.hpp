// Memory for a table that is read at random. Where the system has large pages it gets one, which
// saves hundreds of page faults and most misses of the TLB.
#pragma once

#include <cstddef>
#include <memory>

namespace iptng {

inline constexpr size_t large_page_size = 2 << 20;

struct FreeLargePage {
  void operator()(void* page) const;
};
using LargePage = std::unique_ptr<void, FreeLargePage>;

// It is not zeroed. Without `is_worth_it`, it is made of small pages, which cost nothing until they
// are used. Throws std::bad_alloc.
LargePage allocate_large_page(bool is_worth_it);

}  // namespace iptng
