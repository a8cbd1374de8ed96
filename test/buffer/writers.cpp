// Threads, processes and signal handlers that fill and overrun one trace at once.
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "buffer/block.hpp"
#include "support/scratch.hpp"

namespace iptng::test {
namespace {

constexpr unsigned writer_count = 64;
constexpr uint64_t max_record_size = 100;

// A record is its label, and then a byte that depends on the label, repeated.
struct Label {
  uint32_t writer;
  uint32_t number;

  [[nodiscard]] uint64_t size() const {
    return sizeof(Label) + (writer * 7 + number * 13) % (max_record_size - sizeof(Label) + 1);
  }
  [[nodiscard]] uint8_t filler() const { return static_cast<uint8_t>(writer + number); }
};

// What a writer believes it has written.
struct Tally {
  uint32_t records = 0;
  uint64_t bytes = 0;
  bool operator==(const Tally&) const = default;
};
using Tallies = std::array<Tally, writer_count>;

bool append(const iptng_trace& trace, uint32_t writer, Tally& tally) {
  const Label label = {writer, tally.records};
  void* record = nullptr;
  if (iptng_trace_reserve_address(&trace, label.size(), 0, &record) < 0) return false;
  std::memset(record, label.filler(), label.size());
  std::memcpy(record, &label, sizeof label);
  ++tally.records;
  tally.bytes += label.size();
  return true;
}

// Writers start together and often give way, so that they mingle even on one processor.
struct Race {
  std::atomic<unsigned> ready = 0;
  Tallies tallies{};

  void run(const iptng_trace& trace, uint32_t writer) {
    ++ready;
    while (ready < writer_count) std::this_thread::yield();
    for (unsigned failures = 0; failures < 1000;) {
      if (!append(trace, writer, tallies[writer])) {
        ++failures;
      } else if (tallies[writer].records % 64 == 0) {
        std::this_thread::yield();
      }
    }
  }
};

// Checks that the trace is exactly the writers' records, each intact and in its writer's order.
// Returns every size that the trace has had.
std::vector<uint64_t> check_overrun(const iptng_trace& trace, const Tallies& written) {
  const iptng_trace_info info = query(trace);
  CHECK(info.truncated == 1);
  CHECK(info.max_size - info.size < max_record_size);
  Bytes bytes(info.size);
  REQUIRE(iptng_trace_read(&trace, 0, bytes.data(), bytes.size()) == 0);

  Tallies found{};
  std::vector<uint64_t> sizes = {0};
  for (std::span<const uint8_t> rest = bytes; !rest.empty();) {
    Label label{};
    std::memcpy(&label, rest.data(), std::min(sizeof label, rest.size()));
    const auto is_filler = [&](uint8_t byte) { return byte == label.filler(); };
    if (label.writer >= writer_count || label.number != found[label.writer].records ||
        label.size() > rest.size() ||
        !std::ranges::all_of(rest.first(label.size()).subspan(sizeof label), is_filler)) {
      FAIL("The record at " << sizes.back() << " is broken.");
    }
    ++found[label.writer].records;
    found[label.writer].bytes += label.size();
    sizes.push_back(sizes.back() + label.size());
    rest = rest.subspan(label.size());
  }
  CHECK(found == written);
  return sizes;
}

// The sizes that a reader sees until the trace is truncated. A failed query counts as a bad size.
std::vector<uint64_t> watch(const iptng_trace& trace) {
  std::vector<uint64_t> sizes;
  for (;; std::this_thread::yield()) {
    iptng_trace_info info;
    const int status = iptng_trace_query(&trace, &info, sizeof info);
    if (status == -iptng_trace_busy) continue;
    const uint64_t size = status == 0 ? info.size : UINT64_MAX;
    if (sizes.empty() || size != sizes.back()) sizes.push_back(size);
    if (status < 0 || info.truncated) return sizes;
  }
}

TEST_CASE("writers in 64 threads") {
  const uint64_t max_size = GENERATE(100U, 1000U, 30'000U, 2'000'000U);
  Block block(max_size + 128);
  const iptng_trace trace = block.add(config(max_size, max_record_size, writer_count));
  Race race;
  std::vector<std::jthread> threads;
  threads.reserve(writer_count);
  for (uint32_t i = 0; i < writer_count; ++i) threads.emplace_back([&, i] { race.run(trace, i); });
  const std::vector<uint64_t> seen = watch(trace);
  threads.clear();

  const std::vector<uint64_t> sizes = check_overrun(trace, race.tallies);
  CHECK(std::ranges::is_sorted(seen));
  CHECK(std::ranges::includes(sizes, seen));
}

// Maps a file anew and opens the trace at its start.
bool open_file(iptng_trace& trace, int file, size_t size) {
  void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return mapping != MAP_FAILED && iptng_trace_open(&trace, mapping, size, 0) == 0;
}

TEST_CASE("writers in 64 processes, each with the file mapped at an address of its own") {
  constexpr size_t file_size = 2'000'000;
  Block empty(file_size);
  empty.add(config(file_size - 128, max_record_size, writer_count));
  Scratch scratch;
  const int file = open(scratch.write("trace", empty.bytes).c_str(), O_RDWR);
  std::array<iptng_trace, writer_count> traces{};
  for (iptng_trace& trace : traces) REQUIRE(open_file(trace, file, file_size));
  close(file);

  const Block shared(sizeof(Race));
  Race& race = *new (shared.bytes.data()) Race;
  std::vector<pid_t> children;
  for (uint32_t i = 0; i < writer_count; ++i) {
    children.push_back(fork());
    if (children.back() < 0) ++race.ready;
    if (children.back() != 0) continue;
    race.run(traces[i], i);
    _exit(0);
  }
  for (const pid_t child : children) {
    int status = -1;
    CHECK((child > 0 && waitpid(child, &status, 0) == child && status == 0));
  }
  check_overrun(traces[0], race.tallies);
}

struct {
  iptng_trace trace;
  Tallies tallies;
  std::atomic<unsigned> signals;
} interrupted;

TEST_CASE("writers in a thread and in its signal handler") {
  Block block(4'000'000);
  interrupted.trace = block.add(config(block.bytes.size() - 128, max_record_size, 2));
  const auto previous = std::signal(SIGUSR1, [](int) {
    append(interrupted.trace, 1, interrupted.tallies[1]);
    ++interrupted.signals;
  });
  std::jthread interrupter([target = pthread_self()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pthread_kill(target, SIGUSR1);
      std::this_thread::sleep_for(std::chrono::microseconds(10));
    }
  });
  // At least one signal for each thousand records.
  while (append(interrupted.trace, 0, interrupted.tallies[0])) {
    while (interrupted.signals < interrupted.tallies[0].records / 1000) std::this_thread::yield();
  }
  interrupter.request_stop();
  interrupter.join();
  std::signal(SIGUSR1, SIG_IGN);  // Discards one that is still pending.
  std::signal(SIGUSR1, previous);

  CHECK(interrupted.tallies[1].records > 0);
  check_overrun(interrupted.trace, interrupted.tallies);
}

}  // namespace
}  // namespace iptng::test
