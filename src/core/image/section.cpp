#include "image/section.hpp"

#include <algorithm>

#include "platform/allocation.hpp"

namespace iptng {

void Retention::set_limit(uint64_t limit) {
  List released;
  const std::lock_guard lock(mutex_);
  limit_ = limit;
  shrink_to_limit(released);
}

void Retention::use(const std::shared_ptr<Contents>& contents) {
  List released;
  const std::lock_guard lock(mutex_);
  // Never 0, so that a limit of 0 keeps nothing.
  const uint64_t charge =
      std::max<uint64_t>(contents->file_.footprint(), 1) + contents->derived_size_;
  if (charge > limit_) {
    release(*contents, released);
    return;
  }
  if (contents->retained_) {
    total_ -= contents->charge_;
    recent_first_.splice(recent_first_.begin(), recent_first_, contents->list_position_);
  } else {
    if (!try_to([&] { recent_first_.push_front(contents); })) return;
    contents->list_position_ = recent_first_.begin();
    set_retained(*contents, true);
  }
  total_ += contents->charge_ = charge;
  shrink_to_limit(released);
}

void Retention::drop(Contents& contents) {
  List released;
  const std::lock_guard lock(mutex_);
  release(contents, released);
}

void Retention::add_reader(Contents& contents, ExcessPinCount& excess_pins) {
  const std::lock_guard lock(mutex_);
  contents.readers_.push_back(&excess_pins);
  if (!contents.retained_) ++excess_pins;
}

void Retention::remove_reader(Contents& contents, ExcessPinCount& excess_pins) {
  const std::lock_guard lock(mutex_);
  contents.readers_.erase(std::ranges::find(contents.readers_, &excess_pins));
  if (!contents.retained_) --excess_pins;
}

void Retention::release(Contents& contents, List& released) {
  if (!contents.retained_) return;
  total_ -= contents.charge_;
  released.splice(released.end(), recent_first_, contents.list_position_);
  set_retained(contents, false);
}

void Retention::shrink_to_limit(List& released) {
  while (total_ > limit_) release(*recent_first_.back(), released);
}

void Retention::set_retained(Contents& contents, bool retained) {
  contents.retained_ = retained;
  for (ExcessPinCount* excess_pins : contents.readers_) *excess_pins += retained ? -1 : 1;
}

Section::~Section() {
  if (const auto contents = contents_.lock()) retention_->drop(*contents);
}

int Section::use(std::shared_ptr<Contents>& contents) {
  {
    const std::lock_guard lock(mutex_);
    contents = contents_.lock();
    if (!contents) {
      auto fresh = std::make_shared<Contents>();
      if (is_file()) {
        if (const int status = fresh->file_.load(range_); status < 0) return status;
        fresh->bytes_ = fresh->file_.bytes();
      } else {
        fresh->bytes_ = owned_.empty() ? borrowed_ : owned_;
      }
      contents_ = contents = std::move(fresh);
    }
  }
  retention_->use(contents);
  return 0;
}

}  // namespace iptng
