// The records of a stretch are:
//
// - A header, which has no name. Its `duration` is the index of the caller that was revealed last,
// or 0.
// - Calls. Their depths count from the stretch's first, and fall below 0 as callers are revealed.
// - Among them the revealed callers, which started with the stretch. Their `start` is the index of
//   the one revealed before, or 0, and their depth is `revealed`.
#include "analysis/calls/call_list.hpp"

#include <utility>

namespace iptng::analysis::calls {
namespace {

constexpr int32_t revealed = INT32_MIN;

const std::string suspended = "[suspended]";

}  // namespace

uint32_t CallPages::add_page() {
  if (page_count_ < resident_pages && page_count_ % pages_per_block == 0) {
    resident_.push_back(allocate_large_page(page_count_ != 0));
  }
  return page_count_++;
}

[[gnu::noinline]] CallPages::Slot& CallPages::bring_in(uint32_t number) {
  std::unique_ptr<Slot>& slot = slots_[number % slot_count];
  if (!slot) {
    slot = std::make_unique<Slot>(Slot{.number = number});
    return *slot;
  }
  if (slot->is_changed) save(*slot);
  slot->number = number;
  slot->is_changed = false;
  load(*slot);
  return *slot;
}

void CallPages::save(const Slot& slot) {
  if (!file_.is_open()) file_ = File::temporary();
  file_.write(offset_of(slot.number), {reinterpret_cast<const uint8_t*>(&slot.page), sizeof(Page)});
}

// A new page lies beyond the end of the file, and may hold anything.
void CallPages::load(Slot& slot) {
  if (!file_.has(offset_of(slot.number), sizeof(Page))) return;
  file_.read(offset_of(slot.number), {reinterpret_cast<uint8_t*>(&slot.page), sizeof(Page)});
}

[[gnu::flatten]] void CallList::add(std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::leave) {
      leave(clock_.at(step));
    } else if (step.kind == Step::Kind::enter) [[likely]] {
      if (left_.empty() || !rejoin(step)) enter(step.name, step);
    } else {
      add_unusual(step);
    }
  }
}

void CallList::enter(Name name, const Step& step) {
  const uint64_t time = clock_.at(step);
  const uint64_t start = pauses_ == Pauses::shown ? time : step.time;
  if (open_.empty()) [[unlikely]]
    open_.push_back({append({start, 0, nullptr, 0}), time});
  const uint64_t index = append(
      {start, 0, name, static_cast<int32_t>(std::ssize(open_) - 1 - revealed_), step.is_call});
  Open& call = open_.emplace_back();
  call.index = index;
  call.start = time;
  call.is_inlined = step.is_inlined;
}

// Two fragments of an inlined call are one line, if only their caller's own code lies between them.
[[gnu::noinline]] bool CallList::rejoin(const Step& step) {
  Open call = left_.back();
  const CallPages::Record& record = at(call.index, false);
  if (step.is_call || !step.is_inlined || record.name != step.name ||
      record.depth != std::ssize(open_) - 1 - revealed_) {
    left_.clear();
    return false;
  }
  if (pauses_ == Pauses::left_out) call.start = clock_.at(step) - record.duration;
  open_.push_back(call);
  left_.pop_back();
  return true;
}

void CallList::leave(uint64_t time) {
  at(open_.back().index, true).duration = time - open_.back().start;
  if (open_.back().is_inlined) [[unlikely]] {
    left_.push_back(open_.back());
  } else {
    left_.clear();
  }
  open_.pop_back();
}

[[gnu::noinline]] void CallList::add_unusual(const Step& step) {
  left_.clear();
  const bool shows_pause = pauses_ == Pauses::shown && open_.size() > 1;
  if (step.kind == Step::Kind::reveal) {
    const uint64_t previous = std::exchange(at(open_[0].index, true).duration, size_);
    open_.push_back({append({previous, 0, step.name, revealed}), open_[0].start});
    ++revealed_;
  } else if (step.kind == Step::Kind::cut) {
    for (; open_.size() > 1; leave(clock_.at_cut(step))) at(open_.back().index, true).is_cut = true;
    open_ = {};
    left_ = {};
    revealed_ = 0;
  } else if (step.kind == Step::Kind::suspend) {
    clock_.suspend(step);
    if (shows_pause) enter(&suspended, step);
  } else {
    clock_.resume(step, pauses_ == Pauses::left_out);
    if (shows_pause) leave(clock_.at(step));
  }
}

void CallList::replay(uint64_t first, uint64_t end, const Visit& visit) {
  uint32_t callers = 0;
  for (uint64_t index = first; index < end; ++index) {
    const CallPages::Record record = at(index, false);
    if (record.name == nullptr) {
      callers = 0;
      for (uint64_t link = record.duration; link != 0;) {
        const CallPages::Record caller = at(link, false);
        visit({caller.name, callers++, record.start, caller.duration, 0, false});
        link = caller.start;
      }
    } else if (record.depth != revealed) {
      visit({record.name, callers + static_cast<uint32_t>(record.depth), record.start,
             record.duration, record.is_call ? 1U : 0U, record.is_call && !record.is_cut});
    }
  }
}

inline uint64_t CallList::append(const CallPages::Record& record) {
  if (size_ % CallPages::page_size == 0) pages_.push_back(store_.add_page());
  at(size_, true) = record;
  return size_++;
}

inline CallPages::Record& CallList::at(uint64_t index, bool will_change) {
  return store_.page(pages_[index / CallPages::page_size],
                     will_change)[index % CallPages::page_size];
}

}  // namespace iptng::analysis::calls
