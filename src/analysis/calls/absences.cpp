#include "analysis/calls/absences.hpp"

namespace iptng::analysis::calls {

Absences::Absences(const recording::Recording& recording) {
  recording::Sorter by_thread;
  const auto add = [&](int32_t tid, uint64_t time, bool is_out) {
    if (tid > 0)
      by_thread.add(static_cast<uint64_t>(tid), recording::bytes_of(Change{time, is_out}));
  };
  const auto& tracepoint = recording.contents.features.sched_switch;
  const bool has_tracepoint =
      recording.settings.switch_mode == perf::SwitchMode::tracepoint && tracepoint;
  recording::Sideband::Cursor records(recording.contents.sideband);
  while (const recording::Entry* const entry = records.next()) {
    const int32_t tid = recording::ids_of(entry->where).tid;
    if (const auto* const change = entry->as<perf::Switch>()) {
      add(tid, entry->due, change->out);
    } else if (const auto* const sample = entry->as<recording::EventSample>();
               sample && has_tracepoint) {
      if (const auto next = recording::next_thread_in(*sample, *tracepoint)) {
        add(tid, entry->due, true);
        add(*next, entry->due, false);
      }
    }
  }
  by_thread.finish();
  for (recording::Sorter::Cursor sorted(by_thread); const auto item = sorted.next();) {
    const auto tid = static_cast<int32_t>(item->key);
    ++by_tid_.try_emplace(tid, recording::Rows{changes_.size(), 0}).first->second.count;
    changes_.push_back(recording::value_in<Change>(item->bytes));
  }
}

Absences::Cursor Absences::start(int32_t tid, uint64_t time) const {
  const auto found = by_tid_.find(tid);
  if (found == by_tid_.end()) return {};
  Cursor cursor{found->second};
  move_to(cursor, changes_.partition_point(cursor.rows,
                                           [&](const Change& each) { return each.time < time; }));
  return cursor;
}

void Absences::move_to(Cursor& cursor, uint64_t row) const {
  cursor.rows = {row, cursor.rows.end() - row};
  cursor.next_time = cursor.rows.count != 0 ? changes_[row].time : UINT64_MAX;
}

}  // namespace iptng::analysis::calls
