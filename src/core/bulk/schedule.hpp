// Which thread counts which bytes of a trace.
//
// Starting somewhere costs a warm-up and a sum of counts, so each thread gets one long share and
// takes it a piece at a time. One that is done takes over half of what another has left.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

namespace iptng::bulk {

// Safe across threads.
class Schedule {
 public:
  class Share {
   public:
    Share(Schedule& schedule, uint64_t begin, uint64_t limit)
        : schedule_(schedule), begin_(begin), end_(begin), limit_(limit) {}

    // What its thread has to count for now.
    [[nodiscard]] uint64_t begin() const { return begin_; }
    [[nodiscard]] uint64_t end() const { return end_; }

    // Call when all up to end() has been counted. Adds the next piece, or returns false.
    bool extend();

   private:
    friend class Schedule;

    Schedule& schedule_;
    uint64_t begin_;
    uint64_t end_;
    uint64_t limit_;
    uint64_t piece_ = 0;  // The size of the last piece added.
    bool taken_ = false;
  };

  // `progress` is called with the size of each piece that is done.
  Schedule(uint64_t begin, uint64_t end, size_t threads, std::function<void(uint64_t)> progress);

  // How many threads are worth starting.
  [[nodiscard]] size_t threads() const { return threads_; }

  // A share for a thread that has none, or null.
  Share* take();

  // No share grows any more.
  void cancel();

 private:
  static constexpr uint64_t min_share = 4 << 10;
  static constexpr uint64_t piece_size = 256 << 10;

  std::mutex mutex_;
  std::list<Share> shares_;
  size_t threads_;
  std::function<void(uint64_t)> progress_;
};

}  // namespace iptng::bulk
