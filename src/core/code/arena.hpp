#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace iptng {

// Memory that is handed out in cache lines and freed all at once. It starts inside the object,
// since most sections run little code, and ends in huge pages, since page faults are much of a
// first visit.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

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
    bool is_huge_page;  // Or else it is from the heap.
    void operator()(std::byte* chunk) const;
  };

  void grow(size_t needed);

  std::array<std::byte, 3 * line> own_;  // It has two whole lines, wherever it lies.
  std::byte* next_ = own_.data() + (0 - reinterpret_cast<uintptr_t>(own_.data())) % line;
  size_t left_ = 2 * line;
  size_t footprint_ = sizeof own_;
  std::vector<std::unique_ptr<std::byte, Free>> chunks_;
};

}  // namespace iptng
