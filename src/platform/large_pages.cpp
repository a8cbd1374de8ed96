#include "platform/large_pages.hpp"

#include <sys/mman.h>

#include <new>

namespace iptng {

void FreeLargePage::operator()(void* page) const {
  operator delete (page, std::align_val_t{large_page_size});
}

LargePage allocate_large_page(bool is_worth_it) {
  LargePage page(operator new (large_page_size, std::align_val_t{large_page_size}));
  if (is_worth_it) madvise(page.get(), large_page_size, MADV_HUGEPAGE);  // It is only advice.
  return page;
}

}  // namespace iptng
