#include "code/section_code.hpp"

namespace iptng {
namespace {

// Real code needs about a quarter of this if all of it runs. Only a trace that enters a long
// stretch at many addresses gets here, since each entry decodes the rest again.
size_t budget(const Contents& contents) { return (4 << 20) + 64 * contents.bytes().size(); }

}  // namespace

const Run* RunTable::find_or_decode(const MemoryArea& area, uint64_t ip, RunDraft& draft) {
  const std::lock_guard lock(mutex_);
  if (const Link* known = store_.index.find(ip)) return known->run();
  if (charge_ > budget(contents_)) return nullptr;
  draft.decode(area, ip, mode_, shape_);
  // A first visit mostly waits for memory, and one of these two is likely to be new as well.
  for (const Link& next : draft.next()) {
    store_.index.prefetch(next.address());
    if (area.range.contains(next.address())) prefetch(area.bytes_at(next.address()).data());
  }
  const Run& run = store_.add(draft);
  if (const size_t footprint = store_.footprint(); footprint != charge_) {
    contents_.derived_size() += footprint - charge_;
    charge_ = footprint;
  }
  return &run;
}

std::shared_ptr<RunTable> SectionCode::table_for(const MemoryArea& area, pt_exec_mode mode,
                                                 RunShape shape) {
  const Key key{area.bytes, area.range.first, area.range.last, area.isid, mode, shape};
  const std::lock_guard lock(mutex_);
  if (first_ && key == first_key_) return first_;
  if (const auto known = others_.find(key); known != others_.end()) return known->second;
  // Tables for ranges that have since been cut would pile up. Those in use outlive this.
  if (contents_.derived_size() > budget(contents_)) {
    first_.reset();
    others_.clear();
  }
  auto table = std::make_shared<RunTable>(contents_, mode, shape);
  if (first_) {
    others_.emplace(key, table);
  } else {
    first_key_ = key;
    first_ = table;
  }
  return table;
}

}  // namespace iptng
