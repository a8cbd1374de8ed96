// The traced machine at one moment: its threads, their mappings, and what each cpu runs.
#pragma once

#include <unordered_set>

#include "perf/data/binaries.hpp"
#include "perf/data/mappings.hpp"
#include "perf/data/queues.hpp"
#include "perf/data/sideband.hpp"

namespace iptng::perf {

struct Process {
  int32_t pid = -1;
  std::string comm;
  std::shared_ptr<Mappings> mappings;  // Shared with its parent or children until one changes.
  std::weak_ptr<pt_image> image = {};  // Its code, while a decoder needs it.
};

struct LiveThread {
  int32_t tid = -1;
  std::string comm;
  bool is_named = false;
  bool has_exited = false;
  std::shared_ptr<Process> process;
};

using ThreadRef = std::shared_ptr<LiveThread>;

// A cpu starts to run another thread.
struct Handover {
  int32_t cpu = -1;
  ThreadRef thread;
  bool is_done = false;  // The record comes after the kernel's switch, and not before it.
};

class Machine {
 public:
  // Each is called before the change.
  struct Observer {
    Observer() = default;
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;
    virtual ~Observer() = default;

    // `process` is null for the kernel. `displaces` is as in Mappings::is_displaced_by().
    virtual void on_map(Process* /*process*/, const Mapping& /*mapping*/, bool /*displaces*/) {}
    virtual void on_poke(const TextPoke& /*poke*/) {}

    // Returns false to put it off, and then calls hand_over() later.
    virtual bool on_handover(const Handover& /*handover*/) { return true; }
  };

  Machine(const Settings& settings, const Features& features, const Queues& queues,
          Binaries& binaries, Observer& observer);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  // Throws Damaged at a limit.
  void apply(const Entry& entry);
  void hand_over(const Handover& handover);

  // These are never null: an unknown thread has no name and no mappings. `pid` may be -1.
  ThreadRef thread(int32_t pid, int32_t tid);
  ThreadRef thread_of(const Queue& queue);
  [[nodiscard]] const ThreadRef& nobody() const { return nobody_; }

  [[nodiscard]] const Mapping* find(const Process& process, uint64_t address) const;
  [[nodiscard]] const Mappings& kernel() const { return kernel_; }
  [[nodiscard]] const std::map<uint64_t, uint8_t>& poked_bytes() const { return poked_bytes_; }

  // Changes with any name, mapping or process.
  [[nodiscard]] uint64_t version() const { return version_; }

 private:
  void handle(const Mmap& mmap, const Entry& entry);
  void handle(const Comm& comm, const Entry& entry);
  void handle(const Fork& fork, const Entry& entry);
  void handle(const Exit& exit, const Entry& entry);
  void handle(const ItraceStart& start, const Entry& entry);
  void handle(const Switch& change, const Entry& entry);
  void handle(const EventSample& sample, const Entry& entry);
  void handle(const KernelSymbol& symbol, const Entry& entry);
  void handle(const TextPoke& poke, const Entry& entry);
  void handle(const auto& /*other*/, const Entry& /*entry*/) {}

  const ThreadRef& find_or_add(int32_t tid);
  ThreadRef thread(const Thread& ids);
  std::shared_ptr<Process> new_process(int32_t pid);
  void propose(const Entry& entry, ThreadRef thread, bool is_done);
  void map_kernel(const Mmap& mmap, Mapping mapping);
  void place_in_kernel(const Mapping& mapping);
  const Binary& user_binary(const Mmap& mmap, const Process& process);
  const char* vdso_name(const Process& process);

  const Settings& settings_;
  const Features& features_;
  Binaries& binaries_;
  Observer& observer_;
  uint64_t version_ = 0;
  uint64_t mapping_total_ = 0;
  std::shared_ptr<Mappings> no_mappings_ = std::make_shared<Mappings>(mapping_total_);
  Mappings kernel_{mapping_total_};
  std::map<uint64_t, uint8_t> poked_bytes_;
  std::unordered_map<int32_t, ThreadRef> threads_;
  std::unordered_map<int32_t, ThreadRef> by_cpu_;
  std::unordered_set<int32_t> tids_of_queues_;
  std::deque<int32_t> exited_;
  ThreadRef nobody_;
};

}  // namespace iptng::perf
