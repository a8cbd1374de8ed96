// The traced machine at one moment: its threads and their mappings.
#pragma once

#include <unordered_set>

#include "recording/binaries.hpp"
#include "recording/contents.hpp"
#include "recording/mappings.hpp"

namespace iptng::recording {

struct Process {
  int32_t pid = -1;
  uint32_t number = 0;  // Unlike a pid, it is never used again. 0 is that of no process.
  std::string comm;
  Tree mappings{};
};

struct LiveThread {
  int32_t tid = -1;
  uint32_t number = 0;  // Like that of a process.
  std::string comm;
  bool is_named = false;
  bool has_exited = false;
  std::shared_ptr<Process> process;
};

using ThreadRef = std::shared_ptr<LiveThread>;

// A cpu starts to run another thread.
struct Handover {
  enum class Kind : uint32_t {
    start,      // Tracing starts, and the kernel switches nothing.
    announced,  // The record comes before the kernel's switch.
    done        // It comes after it.
  };

  int32_t cpu = -1;
  int32_t tid = -1;
  Kind kind = Kind::start;
};

class Machine {
 public:
  struct Observer {
    Observer() = default;
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;
    virtual ~Observer() = default;

    // Before the change. `process` is null for the kernel.
    virtual void on_map(const Process* /*process*/, const Mapping& /*mapping*/) {}

    // After a change to the name or the process of a thread, and to the mappings of a process.
    virtual void on_thread(const LiveThread& /*thread*/) {}
    virtual void on_process(const Process& /*process*/) {}

    virtual void on_exit(const LiveThread& /*thread*/, const Entry& /*entry*/) {}

    // Who runs where is for the observer to keep.
    virtual void on_handover(const Handover& /*handover*/) {}

    // perf would try to open this file now, to see what kind of process maps it.
    virtual void on_attempt(const Binary& /*binary*/) {}
  };

  Machine(const Settings& settings, const Contents& contents, Binaries& binaries,
          Mappings& mappings, Observer& observer);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  // Each throws Damaged at a limit. start() adds the threads that are known without a record.
  void start();
  void apply(const Entry& entry);

  // These are never null: an unknown thread has no name and no mappings. `pid` may be -1.
  ThreadRef thread(int32_t pid, int32_t tid);
  [[nodiscard]] const ThreadRef& nobody() const { return nobody_; }

  [[nodiscard]] int32_t pid_of(int32_t tid) const;
  [[nodiscard]] bool has_queue(int32_t tid) const { return tids_of_queues_.contains(tid); }

  [[nodiscard]] Tree kernel() const { return kernel_; }

  // What TEXT_POKE records have written. The offset of each mapping is one in patch_bytes().
  [[nodiscard]] Tree patches() const { return patches_; }
  [[nodiscard]] const std::vector<uint8_t>& patch_bytes() const { return patch_bytes_; }

 private:
  void handle(const Mmap& mmap, const Entry& entry);
  void handle(const Comm& comm, const Entry& entry);
  void handle(const Fork& fork, const Entry& entry);
  void handle(const Exit& exit, const Entry& entry);
  void handle(const ItraceStart& start, const Entry& entry);
  void handle(const Switch& change, const Entry& entry);
  void handle(const EventSample& sample, const Entry& entry);
  void handle(const KernelSymbol& symbol, const Entry& entry);
  void handle(const BpfEvent& event, const Entry& entry);
  void handle(const TextPoke& poke, const Entry& entry);
  void handle(const auto& /*other*/, const Entry& /*entry*/) {}

  const ThreadRef& find_or_add(int32_t tid);
  ThreadRef thread(const Thread& ids);
  std::shared_ptr<Process> new_process(int32_t pid);
  void hand_over(const Entry& entry, const ThreadRef& thread, Handover::Kind kind);
  void map_kernel(const Mmap& mmap, Mapping mapping);
  void place_in_kernel(const Mapping& mapping);
  const Binary& user_binary(const Mmap& mmap, const Process& process);
  const char* vdso_name(const Process& process);

  const Settings& settings_;
  const Features& features_;
  Binaries& binaries_;
  Mappings& mappings_;
  Observer& observer_;
  uint32_t process_count_ = 0;
  uint32_t thread_count_ = 0;
  Tree kernel_{};
  Tree patches_{};
  std::vector<uint8_t> patch_bytes_;
  std::unordered_map<int32_t, ThreadRef> threads_;
  std::unordered_set<int32_t> tids_of_queues_;
  std::deque<int32_t> exited_;
  ThreadRef nobody_;
};

}  // namespace iptng::recording
