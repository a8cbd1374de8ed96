// The cursors of <iptng/perf-data.h>.
#include <unistd.h>

#include <thread>

#include "perf/fixture.hpp"
#include "replay/random_machine.hpp"

namespace iptng::test {
namespace {

using Cursor = std::unique_ptr<iptng_perf_cursor, void (*)(iptng_perf_cursor*)>;

Cursor cursor_of(const Perf& perf, iptng_perf_cursor_params params = {}) {
  params.size = sizeof params;
  return {iptng_perf_cursor_alloc(perf.get(), &params), iptng_perf_cursor_free};
}

// Like "100 main 1000>2000". A failure is a last line.
Lines lines_of(const Cursor& cursor) {
  Lines lines;
  const iptng_perf_sample* const* samples = nullptr;
  int count = 0;
  while ((count = iptng_perf_cursor_read(cursor.get(), &samples)) > 0) {
    for (const iptng_perf_sample* const sample : std::span(samples, static_cast<size_t>(count))) {
      const iptng_state state = sample->state != nullptr ? *sample->state : iptng_state{};
      lines.push_back(
          fmt::format("{} {} {:x}>{:x}", sample->time, sample->comm, state.from_ip, state.to_ip));
    }
  }
  if (count < 0) lines.emplace_back(iptng_perf_cursor_message(cursor.get()));
  return lines;
}

class Cursors : public PerfDataTest {
 public:
  Cursors() {
    data.mmap({}, 0x1000,
              write("loop", hex("e8 04000000"  // 1000 call 1009
                                "75 f9"        // 1005 jne 1000
                                "0f 05"        // 1007 syscall
                                "c3")));       // 1009 ret
    data.trace(
        Trace{}.psb().tsc(100).mode().psbend().pge(0x1000).tnt("tt").tsc(200).tnt("tn").pgd());
  }
};

}  // namespace

TEST_CASE_METHOD(Cursors, "a cursor gives the kinds of samples that it is asked for") {
  const Perf perf = open();
  CHECK(lines_of(cursor_of(perf, {.kinds = iptng_perf_calls})) ==
        Lines{"100 main 1000>1009", "100 main 1000>1009", "200 main 1007>0"});
  CHECK(lines_of(cursor_of(perf, {.kinds = iptng_perf_returns})) ==
        Lines{"100 main 0>1000", "100 main 1009>1005", "200 main 1009>1005"});
  CHECK(lines_of(cursor_of(perf, {.kinds = iptng_perf_jumps | iptng_perf_events})) ==
        Lines{"100 main 0>0", "100 main 1005>1000"});
  CHECK(lines_of(cursor_of(perf, {.kinds = iptng_perf_errors})).empty());
  CHECK(lines_of(cursor_of(perf)).size() == 8);
}

TEST_CASE_METHOD(Cursors, "both ends of a cursor's range of time are included") {
  const Perf perf = open();
  CHECK(lines_of(cursor_of(perf, {.first_time = 200})) ==
        Lines{"200 main 1009>1005", "200 main 1007>0"});
  CHECK(lines_of(cursor_of(perf, {.first_time = 100, .last_time = 100})).size() == 6);
  CHECK(lines_of(cursor_of(perf, {.first_time = 101, .last_time = 199})).empty());
}

TEST_CASE_METHOD(Cursors, "a cursor knows the mappings of each sample in a batch") {
  data.mmap({150}, 0x1009, write("return", hex("c3")), 1);
  const Perf perf = open();
  const Cursor cursor = cursor_of(perf, {.kinds = iptng_perf_returns});
  const iptng_perf_sample* const* samples = nullptr;
  REQUIRE(iptng_perf_cursor_read(cursor.get(), &samples) == 3);
  CHECK(iptng_perf_cursor_find_mapping(cursor.get(), samples[1], 0x1009)->start == 0x1000);
  CHECK(iptng_perf_cursor_find_mapping(cursor.get(), samples[2], 0x1009)->start == 0x1009);
  CHECK(iptng_perf_cursor_find_mapping(cursor.get(), samples[2], 0x9999) == nullptr);
  CHECK(samples[0]->generation == samples[1]->generation);
  CHECK(samples[1]->generation != samples[2]->generation);
}

TEST_CASE_METHOD(Cursors, "invalid arguments give no cursor") {
  const Perf perf = open();
  CHECK(cursor_of(perf, {.first_time = 2, .last_time = 1}) == nullptr);
  CHECK(cursor_of(perf, {.kinds = 1 << 20}) == nullptr);
  CHECK(cursor_of(perf, {.threads = 1025}) == nullptr);
  CHECK(iptng_perf_cursor_alloc(nullptr, nullptr) == nullptr);
  CHECK(iptng_perf_cursor_read(nullptr, nullptr) == -pte_invalid);
  CHECK(iptng_perf_cursor_read(cursor_of(perf).get(), nullptr) == -pte_invalid);
  CHECK(std::string(iptng_perf_cursor_message(nullptr)).empty());
  CHECK(lines_of(Cursor(iptng_perf_cursor_alloc(perf.get(), nullptr), iptng_perf_cursor_free))
            .size() == 8);
}

TEST_CASE_METHOD(Cursors, "the end is told from a failure, whatever has failed before") {
  const std::string path = write("perf.data", data.file());
  const Perf perf = open_path(path);
  REQUIRE(iptng_perf_next(perf.get()) != nullptr);
  const Cursor finished = cursor_of(perf);
  REQUIRE(lines_of(finished).size() == 8);
  REQUIRE(truncate(path.c_str(), 200) == 0);

  const Cursor failing = cursor_of(perf);
  const Lines failure = lines_of(failing);
  REQUIRE(failure.size() == 1);
  CHECK(failure[0].starts_with("the file has shrunk"));
  CHECK(lines_of(failing) == failure);
  CHECK(lines_of(finished).empty());
  CHECK(std::string(iptng_perf_cursor_message(finished.get())).empty());

  // The reader's own samples were decoded before the file was cut.
  data.trace(visit(300));
  const Perf other = open_path(write("other.data", data.file()));
  REQUIRE(iptng_perf_next(other.get()) != nullptr);
  REQUIRE(truncate(scratch.path("other.data").c_str(), 200) == 0);
  pt_config config;
  pt_config_init(&config);
  REQUIRE(iptng_perf_load_stretch(other.get(), 0, 0, &config) == -pte_bad_file);
  CHECK_FALSE(std::string(iptng_perf_message(other.get())).empty());
  CHECK_FALSE(samples_of(other).empty());
  CHECK(std::string(iptng_perf_message(other.get())).empty());
}

TEST_CASE_METHOD(PerfDataTest, "cursors on several threads do not disturb each other") {
  const RandomMachine machine(1, {Traits::per_cpu | Traits::kernel | Traits::changing_code});
  const Perf perf = open_path(machine.path());
  std::array<Lines, 4> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (uint32_t number = 0; number < results.size(); ++number) {
      threads.emplace_back(
          [&, number] { results[number] = lines_of(cursor_of(perf, {.threads = number})); });
    }
    CHECK(iptng_perf_get_space(perf.get(), 1) != nullptr);
    const Cursor abandoned = cursor_of(perf, {.threads = 3});
    const iptng_perf_sample* const* samples = nullptr;
    CHECK(iptng_perf_cursor_read(abandoned.get(), &samples) > 0);
  }
  CHECK(results[0].size() > 1000);
  for (const Lines& lines : results) CHECK(lines == results[0]);
}

}  // namespace iptng::test
