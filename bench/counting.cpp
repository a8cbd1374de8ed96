#include "counting.hpp"

#include <iptng/bulk.h>

#include <algorithm>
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

}  // namespace

void time_counting(const Library& ours, const Library& baseline, const Input& input,
                   unsigned runs) {
  const Workload& blocks = *std::ranges::find(workloads(), "blocks", &Workload::name);
  Timed theirs;
  Timed cold;
  Timed warm;
  for (unsigned run = 0; run < runs; ++run) {
    theirs.run([&] { return blocks.run(baseline, input).items; });
    std::optional<Counter> counter;
    cold.run([&] { return counter.emplace(ours, input, 1).count(input.config); });
    warm.run([&] { return counter->count(input.config); });
  }
  cold.print("edges, cold", theirs);
  warm.print("edges, warm", theirs);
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
