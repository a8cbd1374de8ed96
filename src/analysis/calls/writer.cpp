#include "analysis/calls/writer.hpp"

#include <deque>
#include <map>
#include <utility>

#include "analysis/calls/call_list.hpp"
#include "analysis/calls/path_tree.hpp"
#include "analysis/calls/selection.hpp"

namespace iptng::analysis::calls {
namespace {

class EveryCall final : public CallStore {
 public:
  EveryCall(const Criteria& criteria, CallList::Pauses pauses)
      : criteria_(criteria), pauses_(pauses) {}

  CallLog& open_log(const Thread& thread) override {
    return lists_.emplace_back(thread, pages_, pauses_);
  }

  bool write(Writer& writer) override {
    Selection selection(criteria_);
    bool has_calls = false;
    for (CallList& list : lists_) {
      has_calls |= write_thread(criteria_, list.thread(), writer, [&](Visit visit) {
        list.replay(selection.apply(std::move(visit)));
      });
    }
    return has_calls;
  }

 private:
  const Criteria& criteria_;
  CallList::Pauses pauses_;
  CallPages pages_;
  std::deque<CallList> lists_;
};

class SumsOfCalls final : public CallStore {
 public:
  SumsOfCalls(const Criteria& criteria, bool by_name) : criteria_(criteria), by_name_(by_name) {}

  CallLog& open_log(const Thread& thread) override {
    return logs_.emplace_back(for_stretches_, [this, &thread](std::unique_ptr<PathTree> stretch) {
      PathSum& sum = sums_.try_emplace(owner_of(thread), for_sums_).first->second;
      if (criteria_.functions.empty() && criteria_.depth == UINT32_MAX)
        return sum.add(std::move(stretch));
      stretch->replay(selection_.apply([&](const Call& call) { sum.add(call); }));
    });
  }

  bool write(Writer& writer) override {
    bool has_calls = false;
    for (const auto& [thread, sum] : sums_) {
      has_calls |= write_thread(criteria_, thread, writer,
                                [&tree = sum](const Visit& visit) { tree.replay(visit); });
    }
    return has_calls;
  }

  [[nodiscard]] bool has_run_out() const override {
    return for_stretches_.ran_out || for_sums_.ran_out;
  }

 private:
  // The tasks of a process come after its threads.
  struct Order {
    static auto key(const Thread& each) {
      return std::tie(each.pid, each.process, each.task, each.tid, each.cpu, each.number,
                      each.name);
    }
    bool operator()(const Thread& a, const Thread& b) const { return key(a) < key(b); }
  };

  [[nodiscard]] Thread owner_of(Thread thread) const {
    thread.task = std::min(thread.task, 1U);
    return by_name_ ? Thread{.name = thread.name} : thread;
  }

  const Criteria& criteria_;
  bool by_name_;
  Selection selection_{criteria_};
  PathBudget for_stretches_;
  PathBudget for_sums_;
  std::deque<PathLog> logs_;
  std::map<Thread, PathSum, Order> sums_;
};

}  // namespace

bool write_thread(const Criteria& criteria, const Thread& thread, Writer& writer,
                  const std::function<void(Visit)>& replay) {
  bool has_calls = false;
  replay(at_least(criteria.min_duration, [&](const Call& call) {
    if (!std::exchange(has_calls, true)) writer.start_thread(thread);
    writer.write(call);
  }));
  if (has_calls) writer.end_thread();
  return has_calls;
}

std::unique_ptr<CallStore> CallStore::create(const Criteria& criteria, Merging merging) {
  using enum CallList::Pauses;
  if (merging == Merging::none) return std::make_unique<EveryCall>(criteria, left_out);
  if (merging == Merging::timeline) return std::make_unique<EveryCall>(criteria, shown);
  return std::make_unique<SumsOfCalls>(criteria, merging == Merging::by_thread_name);
}

}  // namespace iptng::analysis::calls
