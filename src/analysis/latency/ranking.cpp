#include "analysis/latency/ranking.hpp"

#include <algorithm>
#include <optional>

#include "replay/pair_table.hpp"

namespace iptng::analysis::latency {

using calls::Name;
using calls::Step;

// It counts the calls that SelectedCalls would for each function.
class Ranking::Log final : public calls::CallLog {
 public:
  explicit Log(Ranking& ranking) : ranking_(ranking) {}

  void add(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      switch (step.kind) {
        case Step::Kind::enter: enter(step); break;
        case Step::Kind::leave: leave(step); break;
        case Step::Kind::reveal: open_.push_back({}); break;
        case Step::Kind::cut: cut(); break;
        case Step::Kind::suspend: clock_.suspend(step); break;
        case Step::Kind::resume: clock_.resume(step, true);
      }
    }
  }

 private:
  // A function's latest call. One that is inlined may go on after it has been left.
  struct Latest {
    enum class State : uint8_t { none, open, left };

    Durations* durations = nullptr;
    uint64_t duration = 0;
    State state = State::none;
  };

  struct Open {
    Latest* call = nullptr;  // Null if it does not count.
    uint64_t start = 0;
  };

  void enter(const Step& step) {
    if (!by_name_) by_name_.emplace();
    Latest*& latest = by_name_->at(step.name, 0);
    if (latest == nullptr) latest = &latest_.emplace_back(Latest{&ranking_.functions_[step.name]});

    const bool goes_on = step.is_inlined && latest->state == Latest::State::left;
    if (latest->state == Latest::State::open || !(step.is_call || goes_on)) {
      return open_.push_back({});
    }
    if (step.is_call) count(*latest);
    latest->state = Latest::State::open;
    open_.push_back({latest, clock_.at(step)});
  }

  void leave(const Step& step) {
    if (Latest* const call = open_.back().call) {
      call->duration += clock_.at(step) - open_.back().start;
      call->state = Latest::State::left;
    }
    open_.pop_back();
  }

  static void count(Latest& call) {
    if (call.state != Latest::State::left) return;
    call.durations->histogram.add(call.duration);
    call.durations->maximum = std::max(call.durations->maximum, std::exchange(call.duration, 0));
  }

  void cut() {
    for (Latest& call : latest_) count(call);
    latest_.clear();
    by_name_.reset();
    open_ = {};
  }

  Ranking& ranking_;
  calls::LogClock clock_;
  std::vector<Open> open_;
  std::deque<Latest> latest_;
  std::optional<replay::PairTable<Name, uint64_t, Latest*>> by_name_;
};

Ranking::Ranking() = default;
Ranking::~Ranking() = default;

calls::CallLog& Ranking::open_log(const calls::Thread& /*thread*/) {
  return *logs_.emplace_back(std::make_unique<Log>(*this));
}

// An outlier lies beyond Tukey's outer fence, and also takes over twice the median.
std::vector<Ranking::Row> Ranking::rows() const {
  std::vector<Row> rows;
  for (const auto& [name, durations] : functions_) {
    const Histogram& histogram = durations.histogram;
    Row row{name, 0, 0, durations.maximum, 0, 0};
    for (const Histogram::Bucket& bucket : histogram.buckets()) row.calls += bucket.count;
    if (row.calls == 0 || !calls::is_function(name)) continue;

    const auto percentile = [&](unsigned percent) {
      return histogram.at(rank_of_percentile(row.calls, percent));
    };
    row.median = percentile(50);
    const uint64_t fence =
        std::max(2 * row.median, percentile(75) + 3 * (percentile(75) - percentile(25)));
    for (const Histogram::Bucket& bucket : histogram.buckets()) {
      if (bucket.count == 0 || bucket.mean() <= fence) continue;
      row.outliers += bucket.count;
      row.cost += bucket.sum - bucket.count * row.median;
    }
    if (row.outliers != 0) rows.push_back(row);
  }
  std::ranges::sort(rows, {}, [](const Row& row) {
    return std::tuple(~row.cost, std::string_view(*row.name), row.calls, row.maximum);
  });
  return rows;
}

}  // namespace iptng::analysis::latency
