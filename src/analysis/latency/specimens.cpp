#include "analysis/latency/specimens.hpp"

#include <algorithm>
#include <utility>

#include "analysis/latency/histogram.hpp"

namespace iptng::analysis::latency {

using calls::PathTree;
using calls::Step;

class Specimens::Observer final : public CallObserver {
 public:
  explicit Observer(Specimens& owner) : owner_(owner) {}

  [[gnu::flatten]] void add(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      if (step.kind == Step::Kind::leave) {
        paths_->leave(clock_.at(step));
      } else if (step.kind == Step::Kind::enter) [[likely]] {
        if (!paths_) [[unlikely]]
          paths_ = std::make_unique<PathTree>(owner_.for_calls_);
        paths_->enter(step.name, clock_.at(step), step.is_call ? 1 : 0);
      } else if (step.kind == Step::Kind::cut) {
        while (paths_ && paths_->has_open_call()) paths_->leave(clock_.at_cut(step));
        is_cut_ = true;
      } else if (step.kind == Step::Kind::suspend) {
        clock_.suspend(step);
      } else {
        clock_.resume(step, true);
      }
    }
  }

  // The tree serves the next call too, unless the thread may have ended.
  void end_call(const TimedCall& call) override {
    owner_.consider(call, paths_);
    if (std::exchange(is_cut_, false)) paths_.reset();
    if (paths_) paths_->clear();
  }

 private:
  Specimens& owner_;
  calls::LogClock clock_;
  std::unique_ptr<PathTree> paths_;
  bool is_cut_ = false;
};

std::unique_ptr<CallObserver> Specimens::observe() { return std::make_unique<Observer>(*this); }

void Specimens::consider(const TimedCall& call, std::unique_ptr<PathTree>& paths) {
  if (!call.is_cut) reach_.count_paths_of(*paths);
  if (wanted_ ? call.id == *wanted_
              : !call.is_cut && (!subject_ || call.is_slower_than(subject_->call))) {
    if (const auto before = std::exchange(subject_, Specimen{call, std::move(paths)}))
      keep_as_example(*before);
  } else if (!call.is_cut && !examples_.contains(bucket_of(call.duration, bits_))) {
    keep_as_example({call, std::move(paths)});
  }
}

// Large examples must leave room for the calls that are yet to come, so they are thinned out.
void Specimens::keep_as_example(const Specimen& specimen) {
  examples_.try_emplace(bucket_of(specimen.call.duration, bits_), specimen);
  while (for_calls_.left < calls::PathBudget::max_paths / 2 && bits_ != 0) {
    --bits_;
    for (const auto& [bucket, each] : std::exchange(examples_, {})) {
      examples_.try_emplace(bucket_of(each.call.duration, bits_), each);
    }
  }
}

std::optional<Specimen> Specimens::nearest(uint64_t duration) const {
  if (examples_.empty()) return std::nullopt;
  return std::ranges::min_element(examples_, {},
                                  [&](const auto& entry) {
                                    const uint64_t its = entry.second.call.duration;
                                    return std::max(its, duration) - std::min(its, duration);
                                  })
      ->second;
}

}  // namespace iptng::analysis::latency
