// What a stable callback has answered, so that it is asked once for each address.
//
// The key is the address and the address space that it was asked in. Refusals are not kept, since
// the code may be supplied later. Safe across threads; the callback is called by one at a time.
#pragma once

#include <intel-pt.h>

#include <array>
#include <map>
#include <mutex>
#include <span>

#include "image/address.hpp"

namespace iptng {

class StableBytes {
 public:
  StableBytes(read_memory_callback_t* callback, void* context)
      : callback_(callback), context_(context) {}

  // Answers as the callback would. Bytes for which memory is short are asked for again.
  [[nodiscard]] int read(const pt_asid& asid, uint64_t address, std::span<uint8_t> buffer);

  void forget(const Asid& asid, AddressRange range);

 private:
  static constexpr size_t page_size = 256;
  static constexpr size_t max_pages = 1 << 19;  // 128 MiB of code. Then it starts over.

  struct Page {
    std::array<uint8_t, page_size> bytes;
    std::array<bool, page_size> known;
  };
  using Key = std::pair<uint64_t, Asid>;

  Page* find(const Key& key);
  size_t measure(const Asid& asid, uint64_t address, std::span<uint8_t> buffer, bool known);
  void keep(const Asid& asid, uint64_t address, std::span<const uint8_t> bytes);

  read_memory_callback_t* callback_;
  void* context_;
  std::recursive_mutex mutex_;  // The callback may invalidate.
  std::map<Key, Page> pages_;
  Key recent_key_;
  Page* recent_ = nullptr;
};

}  // namespace iptng
