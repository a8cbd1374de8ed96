#include "counting.hpp"

#include <iptng/bulk.h>

#include <algorithm>
#include <array>
#include <optional>

#include "measure.hpp"

namespace iptng::bench {
namespace {

// With an image and a section cache of its own, so that a new one is cold.
class Counter {
 public:
  Counter(const Library& library, const Input& input, uint32_t threads)
      : library_(library),
        sections_(library, input),
        image_(CALL(pt_image_alloc)(nullptr), CALL(pt_image_free)),
        counter_(nullptr, CALL(iptng_counter_free)) {
    sections_.add_to(image_.get());
    iptng_counter_params params{};
    params.size = sizeof params;
    params.image = image_.get();
    params.threads = threads;
    counter_.reset(CALL(iptng_counter_alloc)(&params));
  }

  // Returns the number of instructions.
  uint64_t count(const pt_config& config) {
    const Library& library = library_;
    iptng_counter* const counter = counter_.get();
    const iptng_edge_count* edges = nullptr;
    size_t size = 0;
    iptng_totals totals{};
    if (CALL(iptng_counter_reset)(counter) < 0 ||
        CALL(iptng_counter_add)(counter, &config, nullptr) < 0 ||
        CALL(iptng_counter_edges)(counter, &edges, &size) < 0 ||
        CALL(iptng_counter_totals)(counter, &totals, sizeof totals) < 0) {
      tools::fail("the counter has failed");
    }
    return totals.instructions;
  }

  // As a fuzzer does after each run. Returns how many bytes are set.
  uint64_t fill_bitmap(const pt_config& config, unsigned times) {
    const Library& library = library_;
    const auto reset = CALL(iptng_counter_reset);
    const auto add = CALL(iptng_counter_add);
    const auto mark = CALL(iptng_counter_bitmap);
    std::array<uint8_t, 1 << 16> bitmap;
    for (unsigned i = 0; i < times; ++i) {
      bitmap = {};
      if (reset(counter_.get()) < 0 || add(counter_.get(), &config, nullptr) < 0 ||
          mark(counter_.get(), bitmap.data(), bitmap.size(), nullptr, 0) < 0) {
        tools::fail("the counter has failed");
      }
    }
    return bitmap.size() - static_cast<size_t>(std::ranges::count(bitmap, 0));
  }

 private:
  const Library& library_;
  Sections sections_;
  Handle<pt_image> image_;
  Handle<iptng_counter> counter_;
};

struct Timed {
  uint64_t instructions = 0;
  Times times;

  template <class Work>
  void run(Work work) {
    times.add([&] { instructions = work(); });
  }

  void print(std::string_view name, const Timed& baseline) const {
    fmt::print("{:13}{:>10} {:>19}{:>20}{:>9.2f}x{}\n", name, instructions, times.text(),
               baseline.times.text(), baseline.times.best() / times.best(),
               instructions == baseline.instructions ? "" : "  THE RESULTS DIFFER");
  }
};

struct CounterTimes {
  Timed cold;
  Timed warm;
  Timed bitmap;

  void run(const Library& library, const Input& input) {
    // A short trace is repeated up to about 2 MiB, so that there is something to time.
    const auto size = static_cast<size_t>(input.config.end - input.config.begin);
    const auto times = static_cast<unsigned>(std::max<size_t>((2 << 20) / size, 1));
    std::optional<Counter> counter;
    cold.run([&] { return counter.emplace(library, input, 1).count(input.config); });
    warm.run([&] { return counter->count(input.config); });
    bitmap.run([&] { return counter->fill_bitmap(input.config, times); });
  }
};

}  // namespace

// Intel's library has no counter, so its block decoder stands in.
void time_counting(const Library& ours, const Library& baseline, const Input& input,
                   unsigned runs) {
  const Workload& blocks = *std::ranges::find(workloads(), "blocks", &Workload::name);
  const bool has_counter = baseline.has("iptng_counter_alloc");
  CounterTimes our;
  CounterTimes their;
  for (unsigned run = 0; run < runs; ++run) {
    if (has_counter) {
      their.run(baseline, input);
    } else {
      their.cold.run([&] { return blocks.run(baseline, input).items; });
    }
    our.run(ours, input);
  }
  our.cold.print("edges, cold", their.cold);
  our.warm.print("edges, warm", has_counter ? their.warm : their.cold);
  if (has_counter) our.bitmap.print("bitmap, warm", their.bitmap);
}

void time_threads(const Library& ours, const Input& input, unsigned repeats, unsigned runs) {
  const auto size = static_cast<size_t>(input.config.end - input.config.begin);
  std::vector<uint8_t> trace(size * repeats);
  for (size_t i = 0; i < repeats; ++i) std::copy_n(input.config.begin, size, &trace[i * size]);
  const auto count = [&](uint32_t threads, size_t times) {
    pt_config config = input.config;
    config.begin = trace.data();
    config.end = config.begin + size * times;
    return Counter(ours, input, threads).count(config);
  };

  const double idle = peak_mib([] {});
  for (const unsigned times : {std::max(repeats / 10, 1U), repeats}) {
    fmt::print("{} times the trace on 2 threads: {:.1f} MiB besides the trace\n", times,
               peak_mib([&] { count(2, times); }) - idle);
  }
  Timed one;
  Timed two;
  for (unsigned run = 0; run < runs; ++run) {
    one.run([&] { return count(1, repeats); });
    two.run([&] { return count(2, repeats); });
  }
  two.print("2 threads", one);
}

}  // namespace iptng::bench
