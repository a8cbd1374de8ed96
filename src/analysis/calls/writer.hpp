#pragma once

#include <deque>
#include <memory>

#include "analysis/calls/selection.hpp"
#include "replay/pair_table.hpp"

namespace iptng::analysis::calls {

// Is given the selected calls, one thread after another. It never sees a thread without calls.
class Writer {
 public:
  virtual ~Writer() = default;
  virtual void start_thread(const Thread& thread) = 0;
  virtual void write(const Call& call) = 0;
  virtual void end_thread() {}
  virtual void finish() {}
};

// Writes what `replay` passes to its argument, and lasts long enough. Returns whether that was any.
bool write_thread(const Criteria& criteria, const Thread& thread, Writer& writer,
                  const std::function<void(Visit)>& replay);

// Remembers how a format spells each name.
class Spellings {
 public:
  using Spell = std::function<std::string(std::string_view)>;

  explicit Spellings(Spell spell) : spell_(std::move(spell)) {}

  const std::string& operator[](Name name) {
    const std::string*& known = known_.at(name, 0);
    if (known == nullptr) [[unlikely]]
      known = &texts_.emplace_back(spell_(*name));
    return *known;
  }

 private:
  Spell spell_;
  replay::PairTable<Name, uint64_t, const std::string*> known_;
  std::deque<std::string> texts_;
};

enum class Merging : uint8_t {
  none,
  timeline,       // None either, and a stack that is suspended has a call that says so.
  by_thread,      // The tasks of a process are as one thread.
  by_thread_name  // Threads of one name become one, and have no ids.
};

// Keeps the calls of all threads, or their sums, until the replay has ended.
class CallStore {
 public:
  // `criteria` must outlive it.
  static std::unique_ptr<CallStore> create(const Criteria& criteria, Merging merging);
  virtual ~CallStore() = default;

  // As Follower::OpenLog.
  virtual CallLog& open_log(const Thread& thread) = 0;

  // Writes those that meet the criteria. Returns whether there were any.
  virtual bool write(Writer& writer) = 0;

  // Whether there were more paths than PathBudget allows.
  [[nodiscard]] virtual bool has_run_out() const { return false; }
};

}  // namespace iptng::analysis::calls
