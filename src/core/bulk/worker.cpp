#include "bulk/worker.hpp"

#include "packet/psb_search.hpp"

namespace iptng::bulk {

Tally& Worker::count(Job& job, Schedule::Share& share) {
  image_.refresh();
  fast_path_.begin();
  CountingLoop loop(job, image_, tally_, fast_path_);
  const uint64_t begin = share.begin();
  for (uint64_t distance = 0;; distance = 4 * distance + 64) {
    bool sure = warm_up(loop, job, begin, distance);
    fast_path_.flush();
    tally_.clear();
    while (sure && (sure = loop.run_to_seam(share.end()))) {
      if (share.extend()) continue;
      fast_path_.flush();
      return tally_;
    }
  }
}

// Brings the loop to the seam for `begin`, from at least `distance` bytes before.
bool Worker::warm_up(CountingLoop& loop, const Job& job, uint64_t begin, uint64_t distance) {
  const pt_config& config = job.config;
  const auto before = [&](Position bound) {
    return bound != nullptr ? find_psb_backward(config, bound) : nullptr;
  };
  const Position first = find_psb_forward(config, config.begin);
  const Position probe = before(before(config.begin + begin - std::min(begin, distance)));
  if (probe == nullptr || probe == first) {
    loop.start(first, true);
    return loop.run_to_seam(begin);
  }

  const Position next = find_psb_forward(config, probe + 1);
  loop.start(probe, false);
  if (!loop.run_to_seam(job.offset_of(next))) return false;
  const bool certain = loop.is_certain();
  if (!loop.enters(next)) return false;
  loop.start(next, certain);
  return loop.run_to_seam(begin) && loop.is_settled();
}

}  // namespace iptng::bulk
