#include "image/stable_bytes.hpp"

#include <algorithm>

#include "platform/allocation.hpp"

namespace iptng {

int StableBytes::read(const pt_asid& asid, uint64_t address, std::span<uint8_t> buffer) {
  const std::lock_guard lock(mutex_);
  const Asid space{asid.cr3, asid.vmcs};
  size_t done = 0;
  while ((done += measure(space, address + done, buffer.subspan(done), true)) != buffer.size()) {
    const std::span<uint8_t> rest = buffer.subspan(done);
    const size_t wanted = measure(space, address + done, rest, false);
    const int answer = callback_(rest.data(), wanted, &asid, address + done, context_);
    if (answer <= 0) return answer < 0 || done == 0 ? answer : static_cast<int>(done);
    const size_t count = std::min(static_cast<size_t>(answer), wanted);
    try_to([&] { keep(space, address + done, rest.first(count)); });
    done += count;
    if (count != wanted) break;
  }
  return static_cast<int>(done);
}

void StableBytes::forget(const Asid& asid, AddressRange range) {
  const std::lock_guard lock(mutex_);
  auto page = pages_.lower_bound({range.first / page_size, {0, 0}});
  for (; page != pages_.end() && page->first.first <= range.last / page_size; ++page) {
    if (!page->first.second.matches(asid)) continue;
    for (size_t i = 0; i < page_size; ++i) {
      if (range.contains(page->first.first * page_size + i)) page->second.known[i] = false;
    }
  }
}

StableBytes::Page* StableBytes::find(const Key& key) {
  if (recent_ == nullptr || key != recent_key_) {
    const auto page = pages_.find(key);
    recent_ = page != pages_.end() ? &page->second : nullptr;
    recent_key_ = key;
  }
  return recent_;
}

// How many bytes from `address` are all known, or all unknown. Known ones are copied.
size_t StableBytes::measure(const Asid& asid, uint64_t address, std::span<uint8_t> buffer,
                            bool known) {
  const Page* page = nullptr;
  for (size_t count = 0; count < buffer.size(); ++count, ++address) {
    const size_t index = address % page_size;
    if (count == 0 || index == 0) page = find({address / page_size, asid});
    if ((page != nullptr && page->known[index]) != known) return count;
    if (known) buffer[count] = page->bytes[index];
  }
  return buffer.size();
}

void StableBytes::keep(const Asid& asid, uint64_t address, std::span<const uint8_t> bytes) {
  if (pages_.size() >= max_pages) {
    recent_ = nullptr;
    pages_.clear();
  }
  Page* page = nullptr;
  for (const uint8_t byte : bytes) {
    const Key key{address / page_size, asid};
    const size_t index = address++ % page_size;
    if (page == nullptr || index == 0) page = find(key) != nullptr ? recent_ : &pages_[key];
    page->bytes[index] = byte;
    page->known[index] = true;
  }
}

}  // namespace iptng
