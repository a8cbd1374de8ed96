#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace iptng {

// Memory that is handed out in cache lines and freed all at once. It starts small, since most
// sections run little code, and ends in huge pages, since page faults are much of a first visit.
class Arena {
 public:
  // Throws std::bad_alloc.
  std::byte* allocate(size_t size) {
    size = (size + line - 1) / line * line;
    if (size > left_) grow(size);
    left_ -= size;
    next_ += size;
    return next_ - size;
  }

  // All that it has taken from the system.
  [[nodiscard]] size_t footprint() const { return footprint_; }

 private:
  static constexpr size_t line = 64;

  struct Free {
    size_t mapped_size;  // 0 for heap memory.
    void operator()(std::byte* chunk) const;
  };

  void grow(size_t needed);

  std::byte* next_ = nullptr;
  size_t left_ = 0;
  size_t footprint_ = 0;
  std::vector<std::unique_ptr<std::byte, Free>> chunks_;
};

}  // namespace iptng
