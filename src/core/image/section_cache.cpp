#include "image/section_cache.hpp"

#include <intel-pt.h>

#include <algorithm>
#include <climits>

namespace iptng {

int SectionCache::add(FileRange range, uint64_t address) {
  const std::lock_guard lock(mutex_);
  // A section that is known under the size as given needs no file any more.
  auto known = sections_.find(key_of(range));
  if (known == sections_.end()) {
    if (const int status = range.examine(); status < 0) return status;
    known = sections_.find(key_of(range));
  }
  if (known == sections_.end()) {
    const auto section = std::make_shared<Section>(std::move(range), retention_);
    known = sections_.emplace(key_of(section->range()), section).first;
  }

  // With room reserved, no failure can leave a number without its entry.
  if (entries_.size() == INT_MAX) return -pte_nomem;
  if (entries_.size() == entries_.capacity()) entries_.reserve(2 * entries_.size() + 1);
  const auto [place, is_new] =
      isids_.try_emplace({known->second.get(), address}, static_cast<int>(entries_.size()) + 1);
  if (is_new) entries_.push_back({known->second, address});
  return place->second;
}

std::optional<SectionCache::Entry> SectionCache::find(int isid) const {
  const std::lock_guard lock(mutex_);
  if (isid <= 0 || static_cast<size_t>(isid) > entries_.size()) return std::nullopt;
  return entries_[static_cast<size_t>(isid) - 1];
}

int SectionCache::read(std::span<uint8_t> buffer, int isid, uint64_t address) const {
  const std::optional<Entry> entry = find(isid);
  if (!entry) return -pte_bad_image;
  if (address < entry->address) return -pte_nomap;
  std::shared_ptr<Contents> contents;
  if (const int status = entry->section->use(contents); status < 0) return status;
  if (address - entry->address >= contents->bytes().size()) return -pte_nomap;
  const auto rest = contents->bytes().subspan(static_cast<size_t>(address - entry->address));
  const size_t count = std::min(rest.size(), buffer.size());
  std::copy_n(rest.begin(), count, buffer.begin());
  return static_cast<int>(count);
}

}  // namespace iptng
