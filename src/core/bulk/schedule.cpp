#include "bulk/schedule.hpp"

#include <algorithm>
#include <utility>

namespace iptng::bulk {

Schedule::Schedule(uint64_t begin, uint64_t end, size_t threads,
                   std::function<void(uint64_t)> progress)
    : threads_(static_cast<size_t>(std::clamp<uint64_t>((end - begin) / min_share, 1, threads))),
      progress_(std::move(progress)) {
  for (size_t left = threads_; left != 0; --left) {
    const uint64_t size = (end - begin) / left;
    shares_.emplace_back(*this, begin, begin + size);
    begin += size;
  }
}

bool Schedule::Share::extend() {
  if (piece_ != 0) schedule_.progress_(piece_);
  const std::lock_guard lock(schedule_.mutex_);
  piece_ = std::min(piece_size, limit_ - end_);
  end_ += piece_;
  return piece_ != 0;
}

Schedule::Share* Schedule::take() {
  const std::lock_guard lock(mutex_);
  for (Share& share : shares_) {
    if (!std::exchange(share.taken_, true)) return &share;
  }
  const auto left = [](const Share& share) { return share.limit_ - share.end_; };
  Share& longest = *std::ranges::max_element(shares_, {}, left);
  if (left(longest) < 4 * piece_size) return nullptr;
  const uint64_t middle = longest.end_ + left(longest) / 2;
  Share& stolen = shares_.emplace_back(*this, middle, longest.limit_);
  longest.limit_ = middle;
  stolen.taken_ = true;
  return &stolen;
}

void Schedule::cancel() {
  const std::lock_guard lock(mutex_);
  for (Share& share : shares_) {
    share.limit_ = share.end_;
    share.taken_ = true;
  }
}

}  // namespace iptng::bulk
