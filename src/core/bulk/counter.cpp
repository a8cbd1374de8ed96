#include "bulk/counter.hpp"

#include <system_error>
#include <thread>

namespace iptng::bulk {

Counter::Counter(const iptng_counter_params& params, Image& image)
    : params_(params), image_(image, params_) {
  params_.threads = std::max(params.threads, 1U);
  if (params.memo_limit == 0) params_.memo_limit = default_memo_limit;
}

void Counter::reset() {
  // A lone worker hands over its whole tally, so give that memory back to it for the next trace.
  const bool was_used = !tally_.spaces().empty();
  tally_.clear();
  if (was_used && workers_.front()) workers_.front()->reuse(tally_);
  report_.forget();
  traces_ = 0;
}

int Counter::add(const pt_config& config, const iptng_trace_params& params) {
  report_.forget();
  Job job{config, Switches({params.switches, params.switch_count}), traces_++};
  const uint64_t end = params.end == 0 ? job.size() : std::min(params.end, job.size());
  if (params.begin >= end) return 0;

  uint64_t done = 0;
  const auto progress = [&](uint64_t bytes) {
    if (params_.progress == nullptr) return;
    const std::lock_guard lock(image_.mutex());
    const int status = params_.progress(done += bytes, end - params.begin, params_.data);
    if (status < 0) throw Cancelled{status};
  };
  try {
    // The callback for unknown packets may write to the trace.
    const size_t threads = config.decode.callback != nullptr ? 1 : params_.threads;
    Schedule schedule(params.begin, end, threads, progress);
    run(job, schedule);
    return 0;
  } catch (const Cancelled& cancelled) {
    return cancelled.status;
  } catch (const std::bad_alloc&) {
    return -pte_nomem;
  }
}

// If the system has no more threads, those that have started do all the work.
void Counter::run(Job& job, Schedule& schedule) {
  workers_.resize(std::max(workers_.size(), schedule.threads()));
  std::vector<std::thread> threads;
  try {
    for (size_t i = 1; i < schedule.threads(); ++i) {
      threads.emplace_back([&, i] { work(workers_[i], job, schedule); });
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  work(workers_[0], job, schedule);
  for (std::thread& thread : threads) thread.join();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Counter::work(std::unique_ptr<Worker>& worker, Job& job, Schedule& schedule) {
  try {
    while (Schedule::Share* const share = schedule.take()) {
      if (!worker) worker = std::make_unique<Worker>(image_, params_.memo_limit);
      Tally& counts = worker->count(job, *share);
      if (schedule.threads() == 1 && tally_.spaces().empty()) {
        std::swap(tally_, counts);
        continue;
      }
      counts.sort();  // Sorting is most of the work of absorbing, and needs no lock.
      const std::lock_guard lock(mutex_);
      tally_.absorb(counts);
    }
  } catch (...) {
    schedule.cancel();
    worker.reset();
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace iptng::bulk
