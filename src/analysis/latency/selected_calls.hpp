// The start and duration of every call of the functions that are asked for, in 16 bytes each.
//
// A call counts if it is entered at its start, and is not inside another that counts. So recursion
// is part of the outermost call. The later fragments of an inlined call are added to it.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <tuple>

#include "analysis/calls/call.hpp"
#include "replay/pair_table.hpp"

namespace iptng::analysis::latency {

struct CallId {
  uint32_t log = 0;  // In the order in which they were opened.
  uint64_t index = 0;

  auto operator<=>(const CallId&) const = default;
};

struct TimedCall {
  CallId id;
  uint64_t start = 0;
  uint64_t duration = 0;
  bool is_cut = false;  // It had not returned when its trace ended, so it took at least that long.

  // Of equals, the earlier counts as the slower.
  [[nodiscard]] bool is_slower_than(const TimedCall& other) const {
    return std::tuple(other.duration, start, id) < std::tuple(duration, other.start, other.id);
  }
};

// Is given the steps of one log's selected calls, as if they had no callers.
class CallObserver : public calls::CallLog {
 public:
  // Comes after the last step of a call, and before the first of the next.
  virtual void end_call(const TimedCall& /*call*/) {}
};

class SelectedCalls {
 public:
  using IsAskedFor = std::function<bool(calls::Name)>;
  using Observe = std::function<std::unique_ptr<CallObserver>(const calls::Thread&)>;

  explicit SelectedCalls(IsAskedFor is_asked_for, Observe observe = {});
  ~SelectedCalls();

  // As calls::Follower::OpenLog.
  calls::CallLog& open_log(const calls::Thread& thread);

  // The rest is for when all logs have ended.
  [[nodiscard]] uint64_t count() const { return count_; }
  [[nodiscard]] uint64_t whole_count() const { return count_ - cut_count_; }
  [[nodiscard]] uint64_t nested_count() const { return nested_count_; }
  [[nodiscard]] uint64_t unstarted_count() const { return unstarted_count_; }  // Seen only inside.

  // The functions that have calls, in order of name.
  [[nodiscard]] std::vector<calls::Name> names() const;

  [[nodiscard]] const calls::Thread& thread_of(const CallId& id) const;
  [[nodiscard]] CallObserver& observer_of(const CallId& id) const;

  // Of the calls that are whole. `rank` counts from 0, the shortest.
  [[nodiscard]] uint64_t duration_at(uint64_t rank) const;

  // For each n, how many of them have a duration of n bits.
  [[nodiscard]] std::array<uint64_t, 65> counts_by_width() const;

  // The slowest first.
  enum class Among : uint8_t { all, whole, cut };
  [[nodiscard]] std::vector<TimedCall> slowest(uint64_t count, Among among) const;

  // All calls are numbered from 1, in the order in which they started. Each of these passes over
  // all calls, and nth() fails if there are too few.
  [[nodiscard]] TimedCall nth(uint64_t number) const;
  [[nodiscard]] std::vector<uint64_t> numbers_of(std::span<const TimedCall> calls) const;
  [[nodiscard]] uint64_t number_of(const TimedCall& call) const {
    return numbers_of({&call, 1})[0];
  }

 private:
  class Log;

  enum class Answer : uint8_t { unknown, no, yes, has_calls };

  template <class Visit>
  void for_each(Visit visit) const;
  template <class Key>
  uint64_t value_at(uint64_t rank, Key key) const;

  IsAskedFor is_asked_for_;
  Observe observe_;
  replay::PairTable<calls::Name, uint64_t, Answer> answers_;
  std::vector<std::unique_ptr<Log>> logs_;
  uint64_t count_ = 0;
  uint64_t cut_count_ = 0;
  uint64_t nested_count_ = 0;
  uint64_t unstarted_count_ = 0;
};

}  // namespace iptng::analysis::latency
