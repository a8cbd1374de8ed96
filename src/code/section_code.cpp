#include "code/section_code.hpp"

namespace iptng {
namespace {

// Real code needs about a quarter of this if all of it runs. Only a trace that enters a long
// stretch at many addresses gets here, since each entry decodes the rest again.
size_t budget(const Contents& contents) { return (4 << 20) + 64 * contents.bytes().size(); }

}  // namespace

const Run* RunTable::find_or_decode(const Place& place, uint64_t ip, RunDraft& draft) {
  const std::lock_guard lock(mutex_);
  if (const Link* known = store_.index.find(ip)) return known->run();
  if (charge_ > budget(contents_)) return nullptr;
  draft.decode(place, ip, mode_, shape_);
  const Run& run = store_.add(draft);
  if (const size_t footprint = store_.footprint(); footprint != charge_) {
    contents_.derived_size() += footprint - charge_;
    charge_ = footprint;
  }
  return &run;
}

std::shared_ptr<RunTable> SectionCode::table_for(const Place& place, pt_exec_mode mode,
                                                 RunShape shape) {
  const Key key{place.bytes, place.range.first, place.range.last, place.isid, mode, shape};
  const std::lock_guard lock(mutex_);
  if (const auto known = tables_.find(key); known != tables_.end()) return known->second;
  // Tables for ranges that have since been cut would pile up. Those in use outlive this.
  if (contents_.derived_size() > budget(contents_)) tables_.clear();
  auto table = std::make_shared<RunTable>(contents_, mode, shape);
  tables_.emplace(key, table);
  return table;
}

}  // namespace iptng
