#include "analysis/latency/selected_calls.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "analysis/text.hpp"

namespace iptng::analysis::latency {

using calls::Name;
using calls::Step;

class SelectedCalls::Log final : public calls::CallLog {
 public:
  struct Record {
    uint64_t start;
    uint64_t duration : 63;
    uint64_t is_cut : 1;
  };
  static_assert(sizeof(Record) == 16);

  // A vector would need three times the room while it grows.
  static constexpr size_t page_size = 4096;

  Log(SelectedCalls& owner, const calls::Thread& its_thread)
      : thread(its_thread),
        observer(owner.observe_ ? owner.observe_(its_thread) : nullptr),
        owner_(owner),
        next_{static_cast<uint32_t>(owner.logs_.size())} {}

  void add(std::span<const Step> steps) override {
    const Step* unobserved = steps.data();
    const auto observe_until = [&](const Step* end) {
      if (observer && end != unobserved) observer->add({unobserved, end});
      unobserved = end;
    };
    for (const Step& step : steps) {
      if (step.kind == Step::Kind::suspend) {
        clock_.suspend(step);
      } else if (step.kind == Step::Kind::resume) {
        clock_.resume(step, true);
      } else if (step.kind == Step::Kind::cut) {
        observe_until(&step + 1);
        cut(step);
      } else if (depth_ != 0) {
        pass_inside(step);
      } else {
        observe_until(&step);
        if (!start_at(step)) unobserved = &step + 1;
      }
    }
    observe_until(steps.data() + steps.size());
  }

  const calls::Thread& thread;
  std::unique_ptr<CallObserver> observer;
  std::vector<std::vector<Record>> pages;

 private:
  Answer& answer_for(Name name) {
    Answer& answer = owner_.answers_.at(name, 0);
    if (answer == Answer::unknown) [[unlikely]]
      answer = owner_.is_asked_for_(name) ? Answer::yes : Answer::no;
    return answer;
  }

  void pass_inside(const Step& step) {
    if (step.kind == Step::Kind::enter) {
      ++depth_;
      if (step.name == name_ && step.is_call) ++owner_.nested_count_;
    } else if (--depth_ == 0) {
      call_.duration += clock_.at(step) - entered_;
    }
  }

  // Returns whether a call starts or goes on.
  bool start_at(const Step& step) {
    if (step.kind == Step::Kind::leave) return false;
    Answer& answer = answer_for(step.name);
    if (answer == Answer::no) return false;
    if (step.kind == Step::Kind::enter && step.is_call) {
      answer = Answer::has_calls;
      end_call();
      name_ = step.name;
      call_ = {next_, step.time};
    } else if (!step.is_inlined || step.name != name_) {
      if (!step.is_inlined) ++owner_.unstarted_count_;
      return false;
    }
    depth_ = 1;
    entered_ = clock_.at(step);
    return true;
  }

  void cut(const Step& step) {
    if (std::exchange(depth_, 0) != 0) {
      call_.duration += clock_.at_cut(step) - entered_;
      call_.is_cut = true;
      ++owner_.cut_count_;
    }
    end_call();
  }

  void end_call() {
    constexpr uint64_t longest = INT64_MAX;
    if (std::exchange(name_, nullptr) == nullptr) return;
    if (next_.index++ % page_size == 0) pages.emplace_back();
    pages.back().push_back({call_.start, call_.duration & longest, call_.is_cut});
    ++owner_.count_;
    if (observer) observer->end_call(call_);
  }

  SelectedCalls& owner_;
  calls::LogClock clock_;
  CallId next_;
  Name name_ = nullptr;  // Of the latest call, until that is recorded.
  TimedCall call_;
  uint64_t entered_ = 0;  // By the log's clock.
  uint32_t depth_ = 0;    // 0 outside a call.
};

SelectedCalls::SelectedCalls(IsAskedFor is_asked_for, Observe observe)
    : is_asked_for_(std::move(is_asked_for)), observe_(std::move(observe)) {}

SelectedCalls::~SelectedCalls() = default;

calls::CallLog& SelectedCalls::open_log(const calls::Thread& thread) {
  return *logs_.emplace_back(std::make_unique<Log>(*this, thread));
}

std::vector<Name> SelectedCalls::names() const {
  std::vector<Name> names;
  answers_.for_each([&](const auto& entry) {
    if (entry.value == Answer::has_calls) names.push_back(entry.first);
  });
  std::ranges::sort(names, {}, [](Name name) { return std::string_view(*name); });
  return names;
}

const calls::Thread& SelectedCalls::thread_of(const CallId& id) const {
  return logs_[id.log]->thread;
}

CallObserver& SelectedCalls::observer_of(const CallId& id) const {
  return *logs_[id.log]->observer;
}

template <class Visit>
void SelectedCalls::for_each(Visit visit) const {
  for (uint32_t log = 0; log < logs_.size(); ++log) {
    uint64_t index = 0;
    for (const auto& page : logs_[log]->pages) {
      for (const Log::Record& record : page) {
        visit(TimedCall{{log, index++}, record.start, record.duration, record.is_cut != 0});
      }
    }
  }
}

// Sorting would need a copy. This finds the value's digits from the highest on, in a pass for each.
// `key` gives a call's value, or nothing if the call does not count.
template <class Key>
uint64_t SelectedCalls::value_at(uint64_t rank, Key key) const {
  constexpr int digit_bits = 12;
  uint64_t all_bits = 0;
  for_each([&](const TimedCall& call) { all_bits |= key(call).value_or(0); });

  uint64_t head = 0;
  const int first_shift = static_cast<int>(std::bit_width(all_bits)) / digit_bits * digit_bits;
  for (int shift = first_shift; shift >= 0; shift -= digit_bits) {
    std::vector<uint64_t> counts(1 << digit_bits);
    head <<= digit_bits;
    for_each([&](const TimedCall& call) {
      const std::optional<uint64_t> value = key(call);
      if (value && (*value >> shift) - head < counts.size()) ++counts[(*value >> shift) - head];
    });
    for (auto count = counts.begin(); rank >= *count; ++count, ++head) rank -= *count;
  }
  return head;
}

uint64_t SelectedCalls::duration_at(uint64_t rank) const {
  return value_at(rank, [](const TimedCall& call) {
    return call.is_cut ? std::nullopt : std::optional(call.duration);
  });
}

std::array<uint64_t, 65> SelectedCalls::counts_by_width() const {
  std::array<uint64_t, 65> counts{};
  for_each([&](const TimedCall& call) {
    if (!call.is_cut) ++counts[std::bit_width(call.duration)];
  });
  return counts;
}

std::vector<TimedCall> SelectedCalls::slowest(uint64_t count, Among among) const {
  constexpr auto is_slower = &TimedCall::is_slower_than;
  std::vector<TimedCall> heap;  // The fastest is on top.
  for_each([&](const TimedCall& call) {
    if (among != Among::all && call.is_cut != (among == Among::cut)) return;
    if (heap.size() == count) {
      if (count == 0 || heap.front().is_slower_than(call)) return;
      std::ranges::pop_heap(heap, is_slower);
      heap.pop_back();
    }
    heap.push_back(call);
    std::ranges::push_heap(heap, is_slower);
  });
  std::ranges::sort_heap(heap, is_slower);
  return heap;
}

TimedCall SelectedCalls::nth(uint64_t number) const {
  if (number == 0 || number > count_)
    fail("there is no call {}: the last is call {}", number, count_);
  const uint64_t start =
      value_at(number - 1, [](const TimedCall& call) { return std::optional(call.start); });
  for_each([&](const TimedCall& call) { number -= call.start < start ? 1 : 0; });
  TimedCall found;
  for_each([&](const TimedCall& call) {
    if (call.start == start && --number == 0) found = call;
  });
  return found;
}

std::vector<uint64_t> SelectedCalls::numbers_of(std::span<const TimedCall> calls) const {
  const auto key_of = [](const TimedCall& call) { return std::pair(call.start, call.id); };
  std::vector<TimedCall> sorted(calls.begin(), calls.end());
  std::ranges::sort(sorted, {}, key_of);
  const auto place_of = [&](const TimedCall& call) {
    const auto place = std::ranges::lower_bound(sorted, key_of(call), {}, key_of);
    return static_cast<size_t>(place - sorted.begin());
  };

  // For each of the sorted calls, how many calls there are up to it, itself included.
  std::vector<uint64_t> up_to(sorted.size() + 1);
  for_each([&](const TimedCall& call) { ++up_to[place_of(call)]; });
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());

  std::vector<uint64_t> numbers;
  numbers.reserve(calls.size());
  for (const TimedCall& call : calls) numbers.push_back(up_to[place_of(call)]);
  return numbers;
}

}  // namespace iptng::analysis::latency
