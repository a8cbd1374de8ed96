#include "perf/data/mappings.hpp"

#include "perf/data/failure.hpp"

namespace iptng::perf {

Mappings::Mappings(const Mappings& other) : by_end_(other.by_end_), total_(other.total_) {
  total_ += by_end_.size();
}

const Mapping* Mappings::find(uint64_t address) const {
  const auto above = by_end_.upper_bound(address);
  return above != by_end_.end() && above->second.start <= address ? &above->second : nullptr;
}

bool Mappings::is_displaced_by(const Mapping& newer) const {
  for (auto at = by_end_.upper_bound(newer.start);
       at != by_end_.end() && at->second.start < newer.end; ++at) {
    const Mapping& older = at->second;
    const bool is_same =
        older.binary == newer.binary && older.start - older.offset == newer.start - newer.offset;
    if (!is_same && older.binary->status != iptng_perf_anonymous) return true;
  }
  return false;
}

void Mappings::place(const Mapping& newer) {
  max_mappings.check(total_ + 2);
  const auto insert = [&](const Mapping& mapping) {
    by_end_.emplace(mapping.end, mapping);
    ++total_;
  };
  for (auto at = by_end_.upper_bound(newer.start);
       at != by_end_.end() && at->second.start < newer.end;) {
    const Mapping older = at->second;
    at = by_end_.erase(at);
    --total_;
    if (older.start < newer.start) insert({older.start, newer.start, older.offset, older.binary});
    if (older.end > newer.end) {
      insert({newer.end, older.end, older.offset + (newer.end - older.start), older.binary});
    }
  }
  if (newer.binary != nullptr) insert(newer);
}

}  // namespace iptng::perf
