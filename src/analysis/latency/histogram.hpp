// Durations, counted in buckets whose widths grow with them.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace iptng::analysis::latency {

// Each power of two is divided into 2^`bits` buckets.
constexpr uint32_t bucket_of(uint64_t duration, unsigned bits) {
  const auto width = static_cast<unsigned>(std::bit_width(duration));
  const unsigned shift = width > bits + 1 ? width - bits - 1 : 0;
  return (shift << bits) + static_cast<uint32_t>(duration >> shift);
}

// It holds only the buckets between the lowest and the highest that are in use.
class Histogram {
 public:
  struct Bucket {
    uint64_t count = 0;
    uint64_t sum = 0;

    [[nodiscard]] uint64_t mean() const { return sum / count; }
  };

  void add(uint64_t duration) {
    const uint32_t number = bucket_of(duration, 3);
    if (number - first_ >= buckets_.size()) [[unlikely]]
      reach(number);
    Bucket& bucket = buckets_[number - first_];
    ++bucket.count;
    bucket.sum += duration;
  }

  [[nodiscard]] const std::vector<Bucket>& buckets() const { return buckets_; }

  // The mean of the bucket that has the duration of this rank, from 0. There must be one.
  [[nodiscard]] uint64_t at(uint64_t rank) const {
    auto bucket = buckets_.begin();
    for (; rank >= bucket->count; ++bucket) rank -= bucket->count;
    return bucket->mean();
  }

 private:
  void reach(uint32_t number) {
    if (buckets_.empty()) first_ = number;
    if (number < first_) {
      buckets_.insert(buckets_.begin(), first_ - number, {});
      first_ = number;
    } else {
      buckets_.resize(number - first_ + 1);
    }
  }

  uint32_t first_ = 0;
  std::vector<Bucket> buckets_;
};

// The rank, from 0, of the least of `count` values that so many percent of them do not exceed.
constexpr uint64_t rank_of_percentile(uint64_t count, unsigned percent) {
  return (count * percent + 99) / 100 - 1;
}

}  // namespace iptng::analysis::latency
