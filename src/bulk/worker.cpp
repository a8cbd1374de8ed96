#include "bulk/worker.hpp"

#include "packet/psb_search.hpp"

namespace iptng::bulk {

Tally& Worker::count(Job& job, Schedule::Share& share) {
  image_.refresh();
  sprinter_.begin();
  Tracker tracker(job, image_, tally_, sprinter_);
  const uint64_t begin = share.begin();
  for (uint64_t distance = 0;; distance = 4 * distance + 64) {
    bool sure = warm_up(tracker, job, begin, distance);
    sprinter_.flush();
    tally_.clear();
    while (sure && (sure = tracker.run_to_seam(share.end()))) {
      if (share.extend()) continue;
      sprinter_.flush();
      return tally_;
    }
  }
}

// Brings the tracker to the seam for `begin`, from at least `distance` bytes before.
bool Worker::warm_up(Tracker& tracker, const Job& job, uint64_t begin, uint64_t distance) {
  const pt_config& config = job.config;
  const auto before = [&](Position bound) {
    return bound != nullptr ? find_psb_backward(config, bound) : nullptr;
  };
  const Position first = find_psb_forward(config, config.begin);
  const Position probe = before(before(config.begin + begin - std::min(begin, distance)));
  if (probe == nullptr || probe == first) {
    tracker.start(first, true);
    return tracker.run_to_seam(begin);
  }

  const Position next = find_psb_forward(config, probe + 1);
  tracker.start(probe, false);
  if (!tracker.run_to_seam(job.offset_of(next))) return false;
  const bool certain = tracker.is_certain();
  if (!tracker.enters(next)) return false;
  tracker.start(next, certain);
  return tracker.run_to_seam(begin) && tracker.is_settled();
}

}  // namespace iptng::bulk
