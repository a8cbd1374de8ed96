// Every call of a thread, in the order in which they started.
//
// A call is printed before its callees, but its duration is known only after them, and its callers
// perhaps only at the end of the trace. So calls are stored first, in a temporary file if they are
// many.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "analysis/calls/call.hpp"
#include "platform/file.hpp"
#include "platform/large_pages.hpp"

namespace iptng::analysis::calls {

// The pages of all lists. The first stay in memory, and of the rest a fixed number is.
class CallPages {
 public:
  struct Record {
    uint64_t start;
    uint64_t duration;
    Name name;
    int32_t depth;
    bool is_call = false;
    bool is_cut = false;
  };
  static constexpr size_t page_size = 256;
  using Page = std::array<Record, page_size>;

  uint32_t add_page();

  // Valid until the next call.
  Page& page(uint32_t number, bool will_change) {
    if (number < resident_pages) {
      return static_cast<Page*>(
          resident_[number / pages_per_block].get())[number % pages_per_block];
    }
    Slot* slot = slots_[number % slot_count].get();
    if (slot == nullptr || slot->number != number) [[unlikely]]
      slot = &bring_in(number);
    slot->is_changed |= will_change;
    return slot->page;
  }

 private:
  static constexpr size_t pages_per_block = large_page_size / sizeof(Page);
  static constexpr size_t resident_pages = (56 << 20) / sizeof(Page);
  static constexpr size_t slot_count = (8 << 20) / sizeof(Page);

  struct Slot {
    Page page{};
    uint32_t number;
    bool is_changed = false;
  };

  static uint64_t offset_of(uint32_t number) { return (number - resident_pages) * sizeof(Page); }
  Slot& bring_in(uint32_t number);
  void save(const Slot& slot);
  void load(Slot& slot);

  std::vector<LargePage> resident_;
  std::vector<std::unique_ptr<Slot>> slots_{slot_count};  // By page number, modulo their count.
  uint32_t page_count_ = 0;
  File file_;
};

class CallList : public CallLog {
 public:
  // What becomes of the time in which a stack is suspended.
  enum class Pauses : uint8_t {
    left_out,  // Of the durations of its calls.
    shown      // As a call of its own, so that calls end when they did.
  };

  CallList(const Thread& thread, CallPages& store, Pauses pauses = Pauses::left_out)
      : thread_(thread), store_(store), pauses_(pauses) {}

  void add(std::span<const Step> steps) override;
  void replay(const Visit& visit) { replay(0, size_, visit); }

  // Only the calls between two sizes that it has had, if no caller has been revealed.
  void replay(uint64_t first, uint64_t end, const Visit& visit);
  [[nodiscard]] uint64_t size() const { return size_; }

  [[nodiscard]] const Thread& thread() const { return thread_; }

 private:
  // A call that has not ended.
  struct Open {
    uint64_t index;
    uint64_t start;  // By the log's clock.
    bool is_inlined = false;
  };

  void enter(Name name, const Step& step);
  bool rejoin(const Step& step);
  void leave(uint64_t time);
  void add_unusual(const Step& step);
  uint64_t append(const CallPages::Record& record);
  CallPages::Record& at(uint64_t index, bool will_change);

  const Thread& thread_;
  CallPages& store_;
  Pauses pauses_;
  std::vector<uint32_t> pages_;
  uint64_t size_ = 0;

  std::vector<Open> open_;  // The first is the header of the stretch.
  std::vector<Open> left_;  // The inlined calls that have ended since the last began, inner first.
  LogClock clock_;
  int64_t revealed_ = 0;
};

}  // namespace iptng::analysis::calls
