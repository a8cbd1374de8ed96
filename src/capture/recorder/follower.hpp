// Follows the processes and threads in the tool's messages, and replays them on a Machine.
// valgrind_tool/messages.h describes the messages.
#pragma once

#include <set>

#include "perf/fields.hpp"
#include "recorder/address_space.hpp"
#include "recorder/complaints.hpp"
#include "recorder/machine.hpp"

namespace iptng::record {

class Follower {
 public:
  Follower(Machine& machine, CodeFiles& files, GeneratedCode& generated, Complaints& complaints)
      : machine_(machine), files_(files), generated_(generated), complaints_(complaints) {}

  // One message from the socket: the tool's, or some of Valgrind's text.
  void take(uint32_t pid, std::span<const uint32_t> words, size_t size);

  // A process has ended, with the status that wait() gave if that is known.
  void end_process(uint32_t pid, std::optional<int> status);

  // Ends the processes that are left.
  void finish();

  // Whether the function of --trigger has been called. The recording is then complete.
  [[nodiscard]] bool is_triggered() const { return is_triggered_; }

 private:
  struct Process {
    uint32_t pid;
    AddressSpace code;
    perf::Thread parent = {};
    std::string program = {};         // The one that it runs, for messages.
    std::string next_program = {};    // During an exec.
    std::set<uint32_t> threads = {};  // Those that live, by the tool's ids.
    uint32_t first_thread = 0;        // It differs from `pid` in another pid namespace.
    uint32_t subject = 0;             // The thread that the events are about.
    uint32_t forks_as = 0;            // Its name for itself, while a child has yet to report.
    bool is_leaving = false;          // Its exec is of a program that is not traced.

    [[nodiscard]] perf::Thread thread(uint32_t tid) const {
      return {pid, tid == first_thread ? pid : tid};
    }
    [[nodiscard]] perf::Thread thread() const { return thread(subject); }
  };

  Process& process_of(uint32_t pid);
  void on_event(uint32_t pid, unsigned kind, perf::Fields body);
  void on_program(uint32_t pid, perf::Fields body);
  void on_forked(uint32_t pid, perf::Fields body);
  void on_block(Process& process, perf::Fields body);
  void on_map(Process& process, perf::Fields body);
  const Block* run_row(Process& process, std::span<const uint32_t> numbers);
  void stop_at_trigger();
  void on_position(Process& process, std::span<const uint32_t> row, uint64_t address);
  void on_partial_block(Process& process, std::span<const uint32_t> row, perf::Fields body);
  AddressSpace::Announce announcer(const Process& process);
  void remove(Process& process);

  Machine& machine_;
  CodeFiles& files_;
  GeneratedCode& generated_;
  Complaints& complaints_;
  std::map<uint32_t, Process> processes_;
  bool is_triggered_ = false;
};

}  // namespace iptng::record
