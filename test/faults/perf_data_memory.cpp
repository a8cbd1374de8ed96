// Every allocation of the perf.data reader fails in turn.
#include "perf/fixture.hpp"
#include "shortage.hpp"

namespace iptng::test {
namespace {

// Two processes on two CPUs, with a fork, a mapping over code, a loss of trace and missing code.
class Recorded : public PerfDataTest {
 public:
  Recorded() {
    data.set(PerfData::per_cpu, 1).set(PerfData::switch_mode, 2).start({1}).fork({2, 8}, 7);
    data.switch_in({3, 8, 8, 1}).mmap({150, 8}, 0x1000, one).mmap({151}, 0x5000, "/no/such/file");
    data.trace(joined({visit(100), visit(300, 0x5000)}), on_cpu(0)).lose_trace({400}, 10'000);
    data.trace(joined({visit(110), visit(200)}), on_cpu(1)).exit({500, 8});
    path = write("perf.data", GENERATE(true, false) ? data.file() : data.pipe());
    options.size = sizeof options;
    options.buildid_dir = cache.c_str();
  }

  iptng_perf* open(Shortage& shortage) {
    return shortage.retry([&] { return iptng_perf_open(path.c_str(), &options, nullptr, 0); });
  }

  std::string path;
};

}  // namespace

TEST_CASE_METHOD(Recorded, "the samples of a recording are right, or the shortage is reported") {
  const auto targets_of = [&](Shortage& shortage, bool& reported) {
    const Perf perf(open(shortage), iptng_perf_close);
    std::string text;
    while (const auto* sample = shortage.once([&] { return iptng_perf_next(perf.get()); })) {
      const iptng_state& state = *sample->state;
      reported = reported || state.error == iptng_error_no_memory;
      text += fmt::format("{}/{} {:x}>{:x} {}, ", sample->comm, sample->tid, state.from_ip,
                          state.to_ip, state.error);
    }
    reported = reported || *iptng_perf_message(perf.get()) != '\0';
    return text;
  };
  const size_t faults = Shortage::inject("main/8 1001>0", [&](Shortage& shortage) {
    bool reported = false;
    const std::string text = targets_of(shortage, reported);
    return reported ? targets_of(shortage, reported) : text;
  });
  CHECK(faults > 100);
}

TEST_CASE_METHOD(Recorded, "each view of a recording can be asked for again after a shortage") {
  const size_t faults = Shortage::inject("0 0 0 0 0 0 ", [&](Shortage& shortage) {
    const Perf owner(open(shortage), iptng_perf_close);
    iptng_perf* const perf = owner.get();
    pt_image* const image = pt_image_alloc(nullptr);
    pt_config config;
    pt_config_init(&config);
    iptng_perf_buffer buffer{};
    iptng_perf_stretch stretch{};
    std::array<iptng_perf_turn, 8> turns{};
    const std::array<int64_t, 9> results = {
        shortage.retry([&] { return iptng_perf_get_config(perf, 1, &config); }),
        shortage.retry([&] { return iptng_perf_load_buffer(perf, 1, 0, &buffer, sizeof buffer); }),
        shortage.retry(
            [&] { return iptng_perf_get_stretch(perf, 1, 0, &stretch, sizeof stretch); }),
        shortage.retry([&] { return iptng_perf_load_stretch(perf, 1, 0, &config); }),
        shortage.retry([&] { return iptng_perf_get_image(perf, 1, image); }),
        shortage.retry([&] { return iptng_perf_add_space(perf, 1, image, nullptr); }),
        shortage.retry(
            [&] { return iptng_perf_read_turns(perf, 1, 0, turns.data(), turns.size()); }),
        shortage.retry([&] { return iptng_perf_get_space(perf, 2); })->mapping_count,
        shortage.retry([&] { return iptng_perf_get_binary(perf, 1); })->status,
    };
    const int sections = pt_image_remove_by_asid(image, nullptr);
    pt_image_free(image);
    return fmt::format("{} {} {}", fmt::join(results, " "), sections, config.end - config.begin);
  });
  CHECK(faults > 100);
}

}  // namespace iptng::test
