// When each thread was off the cpu, by the recording's context switches.
#pragma once

#include "recording/recording.hpp"

namespace iptng::analysis::calls {

class Absences {
 public:
  // What is left of one thread's switches. Times are in nanoseconds.
  struct Cursor {
    recording::Rows rows{};
    uint64_t next_time = UINT64_MAX;
  };

  explicit Absences(const recording::Recording& recording);

  // The thread is first seen at `time`.
  [[nodiscard]] Cursor start(int32_t tid, uint64_t time) const;

  // The thread runs again at `time`. Calls `visit` with the start and end of each absence up to
  // then.
  template <class Visit>
  void pass(Cursor& cursor, uint64_t time, Visit visit) const {
    while (cursor.next_time <= time) {
      const Change change = changes_[cursor.rows.first];
      move_to(cursor, cursor.rows.first + 1);
      if (change.is_out) visit(change.time, std::min(cursor.next_time, time));
    }
  }

 private:
  struct Change {
    uint64_t time;
    bool is_out;
  };

  void move_to(Cursor& cursor, uint64_t row) const;

  recording::Table<Change> changes_;  // There can be many millions.
  std::map<int32_t, recording::Rows> by_tid_;
};

}  // namespace iptng::analysis::calls
