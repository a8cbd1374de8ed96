#include "analysis/latency/picked_calls.hpp"

#include <algorithm>
#include <map>

#include "analysis/calls/call_list.hpp"
#include "analysis/calls/path_tree.hpp"
#include "analysis/latency/selected_calls.hpp"

namespace iptng::analysis::latency {
namespace {

using calls::Call;
using calls::CallList;
using calls::Merging;

class ListedCalls final : public CallObserver {
 public:
  ListedCalls(const calls::Thread& thread, calls::CallPages& pages, CallList::Pauses pauses)
      : list_(thread, pages, pauses) {}

  void add(std::span<const calls::Step> steps) override { list_.add(steps); }
  void end_call(const TimedCall& /*call*/) override { ends_.push_back(list_.size()); }

  void replay(uint64_t index, const calls::Visit& visit) {
    list_.replay(index != 0 ? ends_[index - 1] : 0, ends_[index], visit);
  }

 private:
  CallList list_;
  std::deque<uint64_t> ends_;  // Of each call's records.
};

class PickedCalls final : public calls::CallStore {
 public:
  PickedCalls(const calls::Criteria& criteria, Merging merging, Pick pick)
      : criteria_(criteria),
        merging_(merging),
        pick_(pick),
        calls_(criteria.is_asked_for, [this](const calls::Thread& thread) {
          using enum CallList::Pauses;
          return std::make_unique<ListedCalls>(thread, pages_,
                                               merging_ == Merging::timeline ? shown : left_out);
        }) {}

  calls::CallLog& open_log(const calls::Thread& thread) override { return calls_.open_log(thread); }

  bool write(calls::Writer& writer) override {
    std::vector<TimedCall> picked = choose();
    if (merging_ != Merging::none) std::ranges::sort(picked, {}, &TimedCall::id);
    bool has_calls = false;
    for (auto first = picked.begin(); first != picked.end();) {
      const uint32_t log = first->id.log;
      const auto end = std::find_if(first, picked.end(),
                                    [&](const TimedCall& call) { return call.id.log != log; });
      has_calls |= write_thread(criteria_, calls_.thread_of(first->id), writer,
                                [&](const calls::Visit& visit) {
                                  replay({first, end}, visit);
                                });
      first = end;
    }
    return has_calls;
  }

  [[nodiscard]] bool has_run_out() const override { return budget_.ran_out; }

 private:
  [[nodiscard]] std::vector<TimedCall> choose() const {
    if (pick_.nth == 0) return calls_.slowest(pick_.slowest, SelectedCalls::Among::all);
    if (calls_.count() == 0) return {};
    return {calls_.nth(pick_.nth)};
  }

  void replay(std::span<const TimedCall> picked, const calls::Visit& visit) {
    const bool sums = merging_ == Merging::by_thread || merging_ == Merging::by_thread_name;
    calls::PathSum sum(budget_);
    for (const TimedCall& each : picked) {
      auto& list = static_cast<ListedCalls&>(calls_.observer_of(each.id));
      list.replay(each.id.index, [&](const Call& call) {
        if (call.depth < criteria_.depth) sums ? sum.add(call) : visit(call);
      });
    }
    sum.replay(visit);
  }

  const calls::Criteria& criteria_;
  Merging merging_;
  Pick pick_;
  calls::CallPages pages_;
  calls::PathBudget budget_;
  SelectedCalls calls_;
};

}  // namespace

std::unique_ptr<calls::CallStore> make_picking_store(const calls::Criteria& criteria,
                                                     Merging merging, Pick pick) {
  return std::make_unique<PickedCalls>(criteria, merging, pick);
}

}  // namespace iptng::analysis::latency
