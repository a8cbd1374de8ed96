// Times a reservation in a trace buffer beside a bare atomic add, turn by turn.
#include <fmt/format.h>
#include <iptng/trace-buffer.h>
#include <sys/mman.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <system_error>
#include <thread>
#include <vector>

namespace {

constexpr uint64_t record_size = 16;

// Hides a value from the optimiser, which must compute it and can assume nothing about it.
void opaque(uint64_t& value) { asm volatile("" : "+r"(value)); }

void check(int status) {
  if (status < 0) throw std::runtime_error(iptng_trace_strerror(status));
}

// A trace whose records are never written, and so take no memory.
class Trace {
 public:
  explicit Trace(uint64_t records) {
    const iptng_trace_config config = {sizeof config, records * record_size, record_size, 0, 0};
    const auto at_start = [](uint64_t size, uint64_t, uint64_t* offset, void* context) {
      *static_cast<size_t*>(context) = size;
      *offset = 0;
      return 0;
    };
    check(iptng_trace_describe(&handle, &config));
    check(iptng_trace_allocate(&handle, at_start, &size_));
    block_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block_ == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    check(iptng_trace_init(&handle, block_, size_, iptng_trace_no_zero));
  }
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() { munmap(block_, size_); }

  iptng_trace handle{};

 private:
  size_t size_ = 0;
  void* block_ = nullptr;
};

// Each thread calls `take` `count` times. The result is in nanoseconds for a call, on one thread.
template <class Take>
double time_calls(unsigned threads, uint64_t count, Take take) {
  std::latch ready(threads);
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&ready, count, take] {
      ready.arrive_and_wait();
      for (uint64_t i = 0; i < count; ++i) {
        uint64_t size = record_size;
        opaque(size);
        uint64_t offset = take(size);
        opaque(offset);
      }
    });
  }
  workers.clear();
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / static_cast<double>(count);
}

double time_adds(unsigned threads, uint64_t count) {
  struct alignas(64) {
    std::atomic<uint64_t> value = 0;
  } counter;
  return time_calls(threads, count, [&](uint64_t size) {
    return counter.value.fetch_add(size, std::memory_order_relaxed);
  });
}

double time_reservations(unsigned threads, uint64_t count) {
  const Trace trace(threads * count);
  const double time = time_calls(threads, count, [&](uint64_t size) {
    uint64_t offset = 0;
    return iptng_trace_reserve(&trace.handle, size, 0, &offset) == 0 ? offset : 0;
  });
  iptng_trace_info info;
  check(iptng_trace_query(&trace.handle, &info, sizeof info));
  if (info.size != info.max_size) throw std::runtime_error("some reservations failed");
  return time;
}

void print_row(unsigned threads, uint64_t count, unsigned runs) {
  std::vector<double> adds;
  std::vector<double> reservations;
  for (unsigned run = 0; run < runs; ++run) {
    adds.push_back(time_adds(threads, count));
    reservations.push_back(time_reservations(threads, count));
  }
  std::ranges::sort(adds);
  std::ranges::sort(reservations);
  const auto spread = [&](const std::vector<double>& sorted) {
    return fmt::format("{:.2f} ({:.2f} to {:.2f})", sorted[runs / 2], sorted.front(),
                       sorted.back());
  };
  fmt::print("{:7}{:>30}{:>30}{:>7.2f}x\n", threads, spread(adds), spread(reservations),
             reservations[runs / 2] / adds[runs / 2]);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<unsigned> thread_counts = {1};
  if (const unsigned all = std::thread::hardware_concurrency(); all > 1) {
    thread_counts.push_back(all);
  }
  unsigned count = 10'000'000;
  unsigned runs = 11;
  CLI::App app("Times a reservation in a trace buffer beside a bare atomic add.");
  app.option_defaults()->always_capture_default();
  app.add_option("--threads", thread_counts, "The numbers of writers")->check(CLI::Range(1, 4096));
  app.add_option("--count", count, "Calls on each thread")->check(CLI::PositiveNumber);
  app.add_option("--runs", runs, "Runs of each kind")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv)

  fmt::print("{:7}{:>30}{:>30}{:>8}\n", "threads", "atomic add, median ns", "reserve, median ns",
             "ratio");
  for (const unsigned threads : thread_counts) print_row(threads, count, runs);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
