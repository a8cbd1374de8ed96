// Takes the records of a BranchWriter, and gives each to the Follower of its thread.
#pragma once

#include <deque>
#include <map>

#include "analysis/calls/absences.hpp"
#include "analysis/calls/follower.hpp"
#include "replay/replay.hpp"

namespace iptng::analysis::calls {

class Threads {
 public:
  // Without `is_timed`, durations are counts of instructions.
  Threads(const replay::Plan& plan, bool is_timed, Follower::OpenLog open_log);

  void follow(const replay::Slice& slice);

  // Ends the calls that are still open.
  void finish();

  [[nodiscard]] bool empty() const { return threads_.empty(); }

  // How many switches of stacks could have gone to several tasks.
  [[nodiscard]] uint64_t guesses() const;

 private:
  struct Known {
    Known(Thread thread, const Follower::OpenLog& open_log, Tasks& tasks, bool is_timed)
        : follower(std::move(thread), open_log, tasks, is_timed) {}

    Follower follower;
    int32_t cpu = -1;  // Where and when it was last seen.
    uint64_t time = 0;
    std::optional<Absences::Cursor> switches;
  };

  struct Queue {
    int32_t cpu = -1;
    Known* running = nullptr;
    const recording::NamedThread* named = nullptr;  // The same.
    uint64_t selected = 0;
  };

  Known& find(const recording::NamedThread& named, int32_t cpu);
  Tasks& tasks_of(const recording::NamedThread& named);
  void enter(Queue& queue, const recording::NamedThread& named, uint64_t time);
  void resume(Queue& queue, const recording::NamedThread& named, uint64_t time);
  void on_arrival(Queue& queue, const Progress& progress, const Arrival& arrival,
                  uint64_t instructions);
  [[nodiscard]] bool is_traced_to_its_exit(uint32_t number, const Known& thread) const;

  const replay::Plan& plan_;
  bool is_timed_;
  std::optional<Absences> absences_;  // If durations are times.
  Follower::OpenLog open_log_;
  std::map<std::pair<uint32_t, int32_t>, Known> threads_;  // By Thread::number and Thread::cpu.
  std::map<uint32_t, Tasks> tasks_;                        // By process.
  std::deque<Thread> names_of_tasks_;
  std::vector<Queue> queues_;  // By number, behind one for the sideband.
};

}  // namespace iptng::analysis::calls
