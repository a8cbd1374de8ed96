// Follows the processes and threads in the engine's log, and replays them on a Machine.
//
// The log says only where each block starts. How a block ended shows in what its thread does next:
// another block, a system call or a signal. So every thread has one block that is still open.
#pragma once

#include <deque>

#include "record/log.hpp"
#include "record/machine.hpp"

namespace iptng::record {

class Follower {
 public:
  // `pid` is the command's own process.
  Follower(Machine& machine, uint32_t pid);

  // Takes any piece of a process's log.
  void add(uint32_t pid, std::string_view text) { unread_[pid] += text; }

  // Acts on the whole lines. Those of a child wait until its parent has reported the fork.
  void catch_up();

  // Ends the threads that the log did not see out.
  void finish();

 private:
  struct Thread {
    perf::Thread id;
    std::optional<Block> open = {};
  };

  struct Unborn {
    uint32_t tid;
    uint32_t likely_slot;
  };

  struct Process {
    uint32_t pid = 0;
    perf::Thread parent;
    AddressSpace code;
    std::map<uint32_t, Thread> threads;  // By slot.
    std::deque<Unborn> unborn;           // Threads that have yet to run.
    uint32_t slot = 1;                   // Of the running thread.
    std::string loading;
    std::optional<log::Signal> signal;

    Thread* running();
  };

  void on(Process& process, const log::Block& block);
  void on(Process& process, const log::Exec& exec);
  static void on(Process& process, const log::Loading& loading);
  void on(Process& process, const log::Loaded& loaded);
  static void on(Process& process, const log::Unloaded& unloaded);
  static void on(Process& process, const log::Scheduled& scheduled);
  void on(Process& process, const log::SystemCall& call);
  static void on(Process& process, const log::Signal& signal);
  void on(Process& process, const log::Frame& frame);

  void close_block(Process& process, Thread& thread, uint64_t next, bool faulted);
  void end_threads(Process& process, uint32_t spared_tid = 0);

  Machine& machine_;
  std::map<uint32_t, Process> processes_;
  std::map<uint32_t, std::string> unread_;
};

}  // namespace iptng::record
