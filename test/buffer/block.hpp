#pragma once

#include <iptng/trace-buffer.h>
#include <sys/mman.h>

#include <span>

#include "support/catch.hpp"

namespace iptng::test {

inline iptng_trace_config config(uint64_t max_size, uint64_t max_record_size,
                                 uint32_t max_writers = 0, uint32_t alignment = 0) {
  return {sizeof(iptng_trace_config), max_size, max_record_size, max_writers, alignment};
}

inline iptng_trace described(const iptng_trace_config& description) {
  iptng_trace trace;
  REQUIRE(iptng_trace_describe(&trace, &description) == 0);
  return trace;
}

inline iptng_trace_info query(const iptng_trace& trace) {
  iptng_trace_info info;
  REQUIRE(iptng_trace_query(&trace, &info, sizeof info) == 0);
  return info;
}

// A mapping that child processes share, with an allocator that hands it out from the start.
class Block {
 public:
  explicit Block(size_t size = 1 << 16) {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    bytes = {static_cast<uint8_t*>(memory), size};
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { munmap(bytes.data(), bytes.size()); }

  static int claim(uint64_t size, uint64_t alignment, uint64_t* offset, void* context) {
    auto& block = *static_cast<Block*>(context);
    *offset = (block.used + alignment - 1) / alignment * alignment;
    block.used = *offset + size;
    ++block.claims;
    return 0;
  }

  iptng_trace allocate(const iptng_trace_config& description) {
    iptng_trace trace = described(description);
    REQUIRE(iptng_trace_allocate(&trace, claim, this) == 0);
    return trace;
  }

  iptng_trace add(const iptng_trace_config& description, uint32_t flags = 0) {
    iptng_trace trace = allocate(description);
    REQUIRE(iptng_trace_init(&trace, bytes.data(), bytes.size(), flags) == 0);
    return trace;
  }

  std::span<uint8_t> bytes;
  uint64_t used = 0;
  unsigned claims = 0;
};

}  // namespace iptng::test
