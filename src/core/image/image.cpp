#include "image/image.hpp"

#include <algorithm>

#include "platform/allocation.hpp"

namespace iptng {
namespace {

// Compares distances, since a region may end at 2^64. An empty region overlaps one that has it
// strictly inside.
bool overlap(const Region& a, const Region& b) {
  if (a.begin == b.begin) return a.size != 0 && b.size != 0;
  return a.begin < b.begin ? b.begin - a.begin < a.size : a.begin - b.begin < b.size;
}

// The regions of one address space that `region` overlaps. They are neighbours.
template <class Regions>
auto overlapping(Regions& regions, const Region& region) {
  auto first = regions.lower_bound({region.begin, true});
  if (first != regions.begin() && overlap(std::prev(first)->second, region)) --first;
  auto last = first;
  while (last != regions.end() && overlap(last->second, region)) ++last;
  return std::pair(first, last);
}

// The most recently used wins, and otherwise the oldest.
bool is_preferred(const Region& a, const Region& b) {
  return a.used != b.used ? a.used > b.used : a.placed < b.placed;
}

}  // namespace

uint64_t Image::first_generation() {
  static constinit std::atomic<uint64_t> images = 0;
  return images++ << 32;
}

// `visit` may erase the space that it is given.
template <class Visit>
void Image::visit_matching(const Asid& asid, Visit visit) {
  const auto visit_range = [&](Asid first, Asid last) {
    for (auto next = spaces_.lower_bound(first); next != spaces_.end() && next->first <= last;) {
      const auto space = next++;
      if (space->first.matches(asid)) visit(space);
    }
  };
  if (asid.cr3 == Asid::any) return visit_range({0, 0}, {});
  for (const uint64_t cr3 : {asid.cr3, Asid::any}) {
    if (asid.vmcs == Asid::any) {
      visit_range({cr3, 0}, {cr3, Asid::any});
    } else {
      visit_range({cr3, asid.vmcs}, {cr3, asid.vmcs});
      visit_range({cr3, Asid::any}, {cr3, Asid::any});
    }
  }
}

void Image::add(std::shared_ptr<Section> section, uint64_t address, int isid, const Asid& asid) {
  uint64_t size = section->range().size;
  if (address != 0) size = std::min(size, 0 - address);
  place({.section = std::move(section), .begin = address, .size = size, .isid = isid}, asid);
}

void Image::stage(Regions& staged, Region region) {
  region.placed = ++clock_;
  region.used = 0;
  const Key key{region.begin, region.size != 0};
  staged.emplace(key, std::move(region));
}

// Allocates all that the change needs before it changes anything.
void Image::place(Region region, const Asid& asid) {
  struct Cut {
    Spaces::iterator space;
    Regions::iterator first, last;
    Regions remainders{};
  };
  std::vector<Cut> cuts;
  visit_matching(asid, [&](Spaces::iterator space) {
    const auto [first, last] = overlapping(space->second, region);
    if (first == last) return;
    Regions& remainders = cuts.emplace_back(Cut{space, first, last}).remainders;
    if (Region head = first->second; head.begin < region.begin) {
      head.size = region.begin - head.begin;
      stage(remainders, std::move(head));
    }
    Region tail = std::prev(last)->second;
    if (const uint64_t covered = region.begin + region.size - tail.begin; covered < tail.size) {
      tail.begin += covered;
      tail.offset += covered;
      tail.size -= covered;
      stage(remainders, std::move(tail));
    }
  });
  Regions fresh;
  stage(fresh, std::move(region));
  Regions& home = spaces_[asid];

  for (Cut& cut : cuts) {
    Regions& regions = cut.space->second;
    regions.erase(cut.first, cut.last);
    regions.merge(cut.remainders);
    if (regions.empty() && &regions != &home) spaces_.erase(cut.space);
  }
  home.merge(fresh);
  names_guests_ = names_guests_ || asid.vmcs != Asid::any;
  if (!cuts.empty() || callback_.stable) ++revision_;
  changed();
}

void Image::mirror(const Image& other, Callback callback) {
  spaces_ = Spaces(other.spaces_);
  callback_ = std::move(callback);
  revision_ = other.revision_;
  clock_ = other.clock_;
  names_guests_ = other.names_guests_;
  changed();
}

int Image::add_all(const Image& other) {
  if (&other == this) return 0;
  int missing = 0;
  for (const auto& [asid, regions] : other.spaces_) missing += static_cast<int>(regions.size());

  try_to([&] {
    // Regions that `other` prefers are added first, so that they are the oldest here and win again.
    std::vector<std::pair<const Region*, Asid>> all;
    for (const auto& [asid, regions] : other.spaces_) {
      for (const auto& [key, region] : regions) all.emplace_back(&region, asid);
    }
    std::ranges::sort(
        all, [](const auto& a, const auto& b) { return is_preferred(*a.first, *b.first); });
    for (const auto& [region, asid] : all) {
      place(*region, asid);
      --missing;
    }
  });
  return missing;
}

template <class Predicate>
int Image::remove_if(const Asid& asid, Predicate predicate) {
  size_t count = 0;
  visit_matching(asid, [&](Spaces::iterator space) {
    count +=
        std::erase_if(space->second, [&](const auto& entry) { return predicate(entry.second); });
    if (space->second.empty()) spaces_.erase(space);
  });
  if (count != 0) revised();
  return static_cast<int>(count);
}

int Image::remove(const Asid& asid) {
  return remove_if(asid, [](const Region&) { return true; });
}

int Image::remove(const Asid& asid, std::string_view file_name) {
  return remove_if(asid, [&](const Region& region) {
    return region.section->is_file() && region.section->range().name == file_name;
  });
}

// Decoded code lives with its section. So to forget it, the section is replaced by a new one on the
// same bytes.
void Image::invalidate(const Asid& asid, AddressRange range) {
  std::vector<std::pair<Region*, std::shared_ptr<Section>>> renewals;
  visit_matching(asid, [&](Spaces::iterator space) {
    Regions& regions = space->second;
    auto next = regions.upper_bound({range.first, true});
    if (next != regions.begin()) --next;
    for (; next != regions.end() && next->second.begin <= range.last; ++next) {
      Region& region = next->second;
      const bool is_below = region.begin < range.first && range.first - region.begin >= region.size;
      if (is_below || region.section->borrowed().empty()) continue;
      renewals.emplace_back(&region, std::make_shared<Section>(region.section->borrowed()));
    }
  });
  for (auto& [region, section] : renewals) region->section = std::move(section);
  if (callback_.stable) callback_.stable->forget(asid, range);
  revised();
}

Image::Source Image::search(const Asid& asid, uint64_t address) {
  Region* best = nullptr;
  AddressRange gap;
  visit_matching(asid, [&](Spaces::iterator space) {
    Regions& regions = space->second;
    const auto above = regions.upper_bound({address, true});
    if (above != regions.end()) gap.last = std::min(gap.last, above->second.begin - 1);
    if (above == regions.begin()) return;
    Region& below = std::prev(above)->second;
    if (address - below.begin >= below.size) {
      gap.first = std::max(gap.first, below.begin + below.size);
    } else if (best == nullptr || is_preferred(below, *best)) {
      best = &below;
    }
  });
  if (best == nullptr) return {.range = gap};
  return {.region = best, .range = {best->begin, best->begin + (best->size - 1)}};
}

Image::Source Image::recall_or_search(const Asid& asid, uint64_t address) {
  if (asid != answered_asid_) {
    // Uses in another address space change what a wildcard finds.
    const bool ambiguous =
        answered_asid_.cr3 == Asid::any || (answered_asid_.vmcs == Asid::any && names_guests_);
    if (ambiguous && !answers_.empty()) changed();
    answers_.clear();
    answered_asid_ = asid;
  }
  const auto known = answers_.lower_bound(address);
  if (known != answers_.end() && known->second.range.contains(address)) return known->second;

  const Source source = search(asid, address);
  const auto displaced = answers_.lower_bound(source.range.first);
  if (displaced != answers_.end() && displaced->second.range.first <= source.range.last) changed();
  answers_.emplace(source.range.last, source);
  return source;
}

Image::Source Image::find(const Asid& asid, uint64_t address) {
  const Source source =
      has_address_spaces() ? recall_or_search(asid, address) : search(asid, address);
  if (source.region != nullptr) source.region->used = ++clock_;
  return source;
}

}  // namespace iptng
