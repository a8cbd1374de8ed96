// The records of a stretch are:
//
// - A header, which has no name. Its `end` is the index of the caller that was revealed last, or 0.
// - Calls. Their depths count from the stretch's first, and fall below 0 as callers are revealed.
// - Among them the revealed callers, which started with the stretch. Their `start` is the index of
//   the one revealed before, or 0, and their depth is `revealed`.
#include "iptng/calls/timeline.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "common/program.hpp"

namespace iptng::tools::calls {
namespace {

constexpr int64_t revealed = INT64_MIN;

off_t offset_of(uint32_t page) { return static_cast<off_t>(page * sizeof(Spool::Page)); }

}  // namespace

Spool::Page& Spool::page(uint32_t number, bool will_change) {
  std::unique_ptr<Slot>& slot = slots_[number % pages_in_memory];
  if (!slot) {
    slot = std::make_unique<Slot>(Slot{.number = number});
  } else if (slot->number != number) {
    if (slot->is_changed) save(*slot);
    slot->number = number;
    slot->is_changed = false;
    load(*slot);
  }
  slot->is_changed |= will_change;
  return slot->page;
}

void Spool::save(const Slot& slot) {
  if (!file_) {
    const char* const folder = std::getenv("TMPDIR");
    folder_ = folder != nullptr && *folder != '\0' ? folder : "/tmp";
    std::string path = folder_ + "/iptng-XXXXXX";
    const int descriptor = mkstemp(path.data());
    if (descriptor >= 0 && unlink(path.c_str()) == 0) file_.reset(fdopen(descriptor, "w+"));
  }
  errno = file_ ? ENOSPC : errno;  // A short write sets none.
  if (!file_ || pwrite(fileno(file_.get()), &slot.page, sizeof(Page), offset_of(slot.number)) !=
                    sizeof(Page)) {
    fail_with_errno("keep the calls in a temporary file in", folder_ + " (see TMPDIR)");
  }
}

// A new page lies beyond the end of the file, and may hold anything.
void Spool::load(Slot& slot) {
  if (pread(fileno(file_.get()), &slot.page, sizeof(Page), offset_of(slot.number)) < 0) {
    fail_with_errno("read a temporary file in", folder_);
  }
}

void Timeline::add(const Step& step) {
  switch (step.kind) {
    case Step::Kind::enter:
      if (open_.empty()) open_.push_back(append({step.time, 0, nullptr, 0}));
      open_.push_back(append({step.time, 0, step.name, std::ssize(open_) - 1 - revealed_}));
      break;
    case Step::Kind::leave:
      at(open_.back(), true).end = step.time;
      open_.pop_back();
      break;
    case Step::Kind::reveal: {
      const uint64_t previous = std::exchange(at(open_[0], true).end, size_);
      open_.push_back(append({previous, 0, step.name, revealed}));
      ++revealed_;
      break;
    }
    case Step::Kind::cut:
      open_ = {};
      revealed_ = 0;
      break;
  }
}

void Timeline::replay(const Visit& visit) {
  uint32_t callers = 0;
  for (uint64_t index = 0; index < size_; ++index) {
    const Spool::Record record = at(index, false);
    if (record.name == nullptr) {
      callers = 0;
      for (uint64_t link = record.end; link != 0;) {
        const Spool::Record caller = at(link, false);
        visit({caller.name, callers++, record.start, caller.end - record.start, 1});
        link = caller.start;
      }
    } else if (record.depth != revealed) {
      visit({record.name, static_cast<uint32_t>(callers + record.depth), record.start,
             record.end - record.start, 1});
    }
  }
}

uint64_t Timeline::append(const Spool::Record& record) {
  if (size_ % Spool::page_size == 0) pages_.push_back(spool_.add_page());
  at(size_, true) = record;
  return size_++;
}

Spool::Record& Timeline::at(uint64_t index, bool will_change) {
  return spool_.page(pages_[index / Spool::page_size], will_change)[index % Spool::page_size];
}

}  // namespace iptng::tools::calls
