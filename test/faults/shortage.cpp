#include "shortage.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

#include "support/catch.hpp"

namespace {

std::atomic<bool> armed = false;
std::atomic<bool> lasting = false;
std::atomic<int64_t> allowed = 0;  // Negative once one has failed.
std::atomic<int64_t> live = 0;

void* allocate(size_t size, std::align_val_t alignment = std::align_val_t{16}) noexcept {
  if (armed) {
    const int64_t left = allowed--;
    if (left == 0 || (left < 0 && lasting)) return nullptr;
  }
  void* block = nullptr;
  if (posix_memalign(&block, static_cast<size_t>(alignment), size) == 0) ++live;
  return block;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

void release(void* block) noexcept {
  if (block != nullptr) --live;
  std::free(block);
}

}  // namespace

// A sanitizer's runtime defines each form apart, so each must be replaced.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(size_t size) { return or_throw(allocate(size)); }
void* operator new[](size_t size) { return or_throw(allocate(size)); }
void* operator new(size_t size, std::align_val_t to) { return or_throw(allocate(size, to)); }
void* operator new[](size_t size, std::align_val_t to) { return or_throw(allocate(size, to)); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void* operator new(size_t size, std::align_val_t to, const std::nothrow_t&) noexcept {
  return allocate(size, to);
}
void operator delete(void* block) noexcept { release(block); }
void operator delete[](void* block) noexcept { release(block); }
void operator delete(void* block, size_t) noexcept { release(block); }
void operator delete[](void* block, size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete[](void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { release(block); }
void operator delete[](void* block, size_t, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, const std::nothrow_t&) noexcept { release(block); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace iptng::test {

Shortage::Armed::Armed(Shortage& shortage) : owner(shortage) { armed = !owner.over_; }

Shortage::Armed::~Armed() {
  owner.struck_ = armed.exchange(false) && allowed < 0;
  owner.over_ = allowed < 0;
}

size_t Shortage::inject(std::string_view sign_of_life, const Scenario& scenario) {
  const auto run = [&](int64_t allocations) {
    Shortage shortage;
    allowed = allocations;
    return scenario(shortage);
  };
  const std::string expected = run(INT64_MAX);
  CAPTURE(expected);
  REQUIRE(expected.find(sign_of_life) != std::string::npos);
  std::string got;
  got.reserve(2 * expected.size() + 1000);
  for (size_t faults = 0;; ++faults) {
    lasting = faults % 2 != 0;
    const int64_t before = live;
    got.assign(std::string_view(run(static_cast<int64_t>(faults / 2))));
    const int64_t leaked = live - before;
    if (allowed >= 0) return faults;
    if (got == expected && leaked == 0) continue;
    CAPTURE(faults / 2, lasting.load());
    REQUIRE(got == expected);
    REQUIRE(leaked == 0);
  }
}

}  // namespace iptng::test
