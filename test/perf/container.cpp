// The forms of a recording, its buffers, and damage to it.
#include <unistd.h>
#include <zstd.h>

#include "perf/fixture.hpp"

namespace iptng::test {
namespace {

Lines visit_at(uint64_t time) {
  return {fmt::format("{} main/7 0>1000", time), fmt::format("{} main/7 1000>0", time)};
}

Lines visits_at(std::initializer_list<uint64_t> times, const Lines& more = {}) {
  Lines all;
  for (const uint64_t time : times) std::ranges::copy(visit_at(time), std::back_inserter(all));
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

// A frame that is flushed and never closed, as perf writes it.
Bytes compressed(const Bytes& plain) {
  Bytes packed(ZSTD_compressBound(plain.size()));
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_inBuffer in{plain.data(), plain.size(), 0};
  ZSTD_outBuffer out{packed.data(), packed.size(), 0};
  REQUIRE(ZSTD_compressStream2(zstd.get(), &out, &in, ZSTD_e_flush) == 0);
  return part_of(packed, 0, out.pos);
}

iptng_perf_buffer buffer_of(const Perf& perf, uint64_t index, uint32_t queue = 0) {
  iptng_perf_buffer buffer;
  REQUIRE(iptng_perf_load_buffer(perf.get(), queue, index, &buffer, sizeof buffer) == 0);
  return buffer;
}

std::vector<Bytes> stretches_of(const Perf& perf) {
  std::vector<Bytes> all;
  iptng_perf_stretch stretch;
  while (iptng_perf_get_stretch(perf.get(), 0, all.size(), &stretch, sizeof stretch) == 0) {
    Bytes bytes(stretch.size + 1);
    CHECK(iptng_perf_read_stretch(perf.get(), 0, all.size(), 0, bytes.data(), bytes.size()) ==
          std::ssize(bytes) - 1);
    all.push_back(part_of(bytes, 0, stretch.size));
  }
  return all;
}

bool mentions(const std::string& text, std::string_view words) {
  UNSCOPED_INFO(text);
  return text.find(words) != std::string::npos;
}

TEST_CASE_METHOD(PerfDataTest, "a file, a saved pipe and a real pipe give the same samples") {
  data.trace(visit(100));
  CHECK(samples() == visit_at(100));
  const Bytes stream = data.pipe();
  CHECK(samples_of(open(stream)) == visit_at(100));

  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(::write(ends[1], stream.data(), stream.size()) == std::ssize(stream));
  close(ends[1]);
  const Perf perf(iptng_perf_open_fd(ends[0], nullptr, nullptr, 0), iptng_perf_close);
  CHECK(close(ends[0]) == 0);
  CHECK(samples_of(perf) == visit_at(100));
  const iptng_perf_info& info = *iptng_perf_get_info(perf.get());
  CHECK((info.properties & iptng_perf_is_pipe) != 0);
  CHECK(iptng_perf_progress(perf.get()) == info.trace_size);
}

TEST_CASE_METHOD(PerfDataTest, "compressed records may be cut anywhere, with trace in between") {
  const Bytes packed = compressed(std::exchange(data.records, {}));
  const Bytes rest = part_of(packed, 21);
  data.record(81, part_of(packed, 0, 21)).trace(visit(100));
  SECTION("whole") {
    data.record(83, Blob{}.put(rest.size()).padded(rest));
    CHECK(samples() == visit_at(100));
  }
  SECTION("damaged") {
    data.records[8] ^= 1;
    CHECK(mentions(samples().back(), "compressed data is damaged"));
  }
}

TEST_CASE_METHOD(PerfDataTest, "a zstd bomb is refused, and the trace still decoded") {
  Blob skipped;
  skipped.put(99, uint16_t{0}, uint16_t{0x8000}).resize(0x8000);
  Blob plain;
  for (int i = 0; i < 1536; ++i) plain.bytes(skipped);
  const Lines lines = samples_of(open(data.record(81, compressed(plain)).trace(visit(100)).file()));
  CHECK(lines.size() == 3);
  CHECK(mentions(lines.back(), "limit of 1000 bytes for each compressed one"));
}

TEST_CASE_METHOD(PerfDataTest, "a directory's files are merged by time") {
  write("folder/data", data.trace(joined({visit(100), visit(300)})).file());
  write("folder/data.0", {});
  write("folder/data.1", PerfData{}.comm({200}, "new").records);
  CHECK(samples_of(open_path(scratch.path("folder"))) ==
        visits_at({100}, {"300 new/7 0>1000", "300 new/7 1000>0"}));
  CHECK(try_open(scratch.path("")) == nullptr);
  CHECK(mentions(message, "no file named data"));
}

TEST_CASE_METHOD(PerfDataTest, "settings and event names come from the file") {
  data.set(PerfData::shift, 31).set(PerfData::mult, 0x6aaaaaaa);
  data.set(PerfData::zero, 0xfffffff86343cb91).trace(visit(100));
  data.add_event(0, 0);
  data.features[12].put(2, 8, 0L, 0).string("intel_pt//").put(0L, 0).string("old");
  data.record(78, Blob{}.words({2, 2}).name("cycles"));
  data.record(21, Blob{}.words({5, 0, 0, 0, 2}));
  options = {.size = 0,
             .symfs = nullptr,
             .buildid_dir = nullptr,
             .period = 1000,
             .period_type = iptng_period_ticks,
             .flags = iptng_perf_period_in_ns};

  const Perf perf = open();
  const iptng_perf_info& info = *iptng_perf_get_info(perf.get());
  CHECK(iptng_perf_tsc_to_time(perf.get(), 0xbc4cbefc32) == 641256845844);
  CHECK(info.period == 1200);
  CHECK(info.max_non_turbo_ratio == 12);
  CHECK(info.pt_event->name == std::string("intel_pt//"));
  CHECK(iptng_perf_get_event(perf.get(), 1)->name == std::string("cycles"));
  CHECK(iptng_perf_get_event(perf.get(), 1)->counters == 1 << 5);

  pt_config config;
  pt_config_init(&config);
  REQUIRE(iptng_perf_get_config(perf.get(), 0, &config) == 0);
  CHECK(config.cpu.model == 78);
  CHECK(config.errata.skd007 == 1);
  CHECK(config.mtc_freq == 3);
  CHECK(config.cpuid_0x15_ebx == 9);
  CHECK(config.cpuid_0x15_eax == 2);
}

TEST_CASE_METHOD(PerfDataTest, "a packet that two buffers share is joined without the padding") {
  const Bytes whole = Blob{}.padded(visit(100).bytes());
  data.trace(part_of(whole, 0, 19), {.idx = 5}).trace(hex("00"), {.idx = 2, .tid = 8});
  data.trace(part_of(whole, 19, 35), {.idx = 5}).trace(part_of(whole, 35), {.idx = 5}, 2'000'000);
  const Perf perf = open();
  CHECK(samples_of(perf) == visit_at(100));

  const iptng_perf_queue& queue = *iptng_perf_get_queue(perf.get(), 1);
  CHECK(std::tuple(queue.idx, queue.pid, queue.buffer_count) == std::tuple(5, 7, 3));
  const iptng_perf_buffer first = buffer_of(perf, 0, 1);
  CHECK(std::tuple(first.size, first.use_size, first.consecutive) == std::tuple(24, 19, 0));
  CHECK(first.data_offset == data.records_offset() + data.trace_positions[0] + 48);
  CHECK(Bytes(first.data, first.data + 19) == part_of(whole, 0, 19));
  const iptng_perf_buffer last = buffer_of(perf, 2, 1);
  CHECK(std::tuple(last.offset, last.reference, last.buffer_nr, last.consecutive) ==
        std::tuple(35, 2'000'000, 3, 1));
  CHECK(iptng_perf_release(perf.get(), 1) == 0);

  Bytes middle(20);
  CHECK(iptng_perf_read_stretch(perf.get(), 1, 0, 20, middle.data(), middle.size()) == 20);
  CHECK(middle == part_of(whole, 20, 40));

  pt_config config;
  pt_config_init(&config);
  REQUIRE(iptng_perf_load_stretch(perf.get(), 1, 0, &config) == 0);
  CHECK(Bytes(config.begin, config.begin + whole.size()) == whole);
}

TEST_CASE_METHOD(PerfDataTest, "the offset of a PSB counts padding, as in perf") {
  const Perf perf = open(data.trace(visit(100)).trace(visit(200)).file());
  std::vector<uint64_t> offsets;
  while (const iptng_perf_sample* sample = iptng_perf_next(perf.get())) {
    const iptng_state& state = *sample->state;
    if (state.types == iptng_state_psb_evt) offsets.push_back(state.psb_offset);
  }
  CHECK(offsets == std::vector<uint64_t>{0, buffer_of(perf, 0).size});
  CHECK(buffer_of(perf, 0).use_size < buffer_of(perf, 0).size);
}

TEST_CASE_METHOD(PerfDataTest, "lost trace is reported where it happened, and starts a stretch") {
  const Trace cut = visit(100).pge(0x1000).drop_last(3);
  data.lose_trace({150}, cut.bytes().size());
  SECTION("between buffers") { data.trace(cut).trace(visit(200)); }
  SECTION("inside a buffer") { data.trace(joined({cut, visit(200)})); }

  CHECK(samples() == Lines{"100 main/7 0>1000", "100 main/7 1000>0", "150 main/7 error 8 at 0",
                           "200 main/7 0>1000", "200 main/7 1000>0"});
  options.flags = iptng_perf_timeless;
  const Perf perf = open();
  CHECK(samples_of(perf) == Lines{"0 main/7 0>1000", "0 main/7 1000>0", "0 main/7 error 8 at 0",
                                  "0 main/7 0>1000", "0 main/7 1000>0"});
  CHECK(stretches_of(perf).size() == 2);
  CHECK(stretches_of(perf)[0] == cut.bytes());
}

TEST_CASE_METHOD(PerfDataTest, "snapshots are decoded once where they overlap") {
  const Bytes all = joined({visit(100), visit(200), visit(300), visit(400), visit(500)});
  const size_t step = all.size() / 5;
  const bool has_tsc = GENERATE(true, false);
  if (!has_tsc) data.timeless();
  data.set(PerfData::snapshot, 1);
  data.trace(part_of(all, 3, 2 * step + 32));          // Both ends are inside packets.
  data.trace(part_of(all, 5, 20));                     // It has no PSB.
  data.trace(part_of(all, step - 2, 3 * step + 17));   // Its last PSB has no TSC.
  if (has_tsc) data.trace(part_of(all, 0, 2 * step));  // It is older.
  data.trace(part_of(all, 2 * step, 4 * step));
  data.trace(visit(900));

  const Perf perf = open();
  CHECK(samples_of(perf) == (has_tsc ? visits_at({200, 300, 400, 900}) : visits_at({0, 0, 0, 0})));
  CHECK(part_of(stretches_of(perf)[0], 0, 3 * step) == part_of(all, step, 4 * step));
  CHECK(stretches_of(perf).size() == 2);
  CHECK(buffer_of(perf, 0).use_offset == step - 3);
  CHECK(buffer_of(perf, 1).use_size == 0);
  CHECK(buffer_of(perf, 2).consecutive == 1);
  CHECK(buffer_of(perf, 2).use_offset == buffer_of(perf, 0).use_size + 2);
}

TEST_CASE_METHOD(PerfDataTest, "trace in samples precedes each, behind every other field") {
  perf_event_attr& event =
      data.add_event(0, 0,
                     PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK |
                         PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT |
                         PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX);
  event.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
  event.sample_regs_user = 0x5;
  event.aux_sample_size = 4096;
  PerfData samples_only;
  const auto add_sample = [&](uint64_t time, const Bytes& trace) {
    const Blob padded = Blob{}.padded(trace);
    Blob fields = Blob{}.words({1, 9, 9}).words({2, 9, 9}).words({1, 9, 9, 9}).words({2, 9, 9});
    fields.words({8, 9, 8}).words({9}).words({0}).words({9}).words({padded.size()});
    samples_only.sample({time}, 2, fields.bytes(padded));
  };
  add_sample(250, joined({visit(100), visit(200)}));
  add_sample(350, joined({visit(200), visit(300)}));
  data.record(69, Blob{}.words({1, 2, 4, ~0UL, 7}));
  SECTION("plain") { data.records.bytes(samples_only.records); }
  SECTION("compressed") { data.record(81, compressed(samples_only.records)); }

  CHECK(samples() == visits_at({100, 200}, {"250 main/7 sample", "300 main/7 0>1000",
                                            "300 main/7 1000>0", "350 main/7 sample"}));
  options.flags = iptng_perf_timeless;
  const Perf perf = open();
  CHECK(samples_of(perf) == visits_at({0, 0}, {"250 main/7 sample", "0 main/7 0>1000",
                                               "0 main/7 1000>0", "350 main/7 sample"}));
  CHECK(buffer_of(perf, 1).reference == 350);
  CHECK(iptng_perf_get_queue(perf.get(), 0)->idx == 4);
}

TEST_CASE_METHOD(PerfDataTest, "more records and buffers than memory holds are kept in order") {
  constexpr uint64_t count = 170'000;
  const Bytes later = PerfData{}.comm({count + 10}, "last").trace(Bytes{}).records;
  Blob earlier = PerfData{}.comm({5}, "first").records;
  for (uint64_t i = 0; i < count; ++i) data.records.bytes(later);
  data.records.bytes(earlier);
  const Perf perf = open(data.trace(joined({visit(10), visit(count + 20)})).file());
  CHECK(samples_of(perf) == Lines{"10 first/7 0>1000", "10 first/7 1000>0", "170020 last/7 0>1000",
                                  "170020 last/7 1000>0"});
  CHECK(buffer_of(perf, 3).buffer_nr == 3);
  CHECK(buffer_of(perf, count).buffer_nr == count);
}

TEST_CASE_METHOD(PerfDataTest, "what is no Intel PT recording is refused with the reason") {
  CHECK(refusal({}) == "it is empty");
  CHECK(mentions(refusal(Bytes(200, 'x')), "not a perf.data file"));
  CHECK(mentions(refusal(Blob{}.name("2ELIFREP")), "another architecture"));
  CHECK(mentions(refusal(part_of(data.file(), 0, 50)), "cut short"));
  CHECK(mentions(refusal(part_of(data.file(), 0, 150)), "cut short"));
  for (const size_t field : {8U, 16U}) {
    Bytes file = data.file();
    file[field] = 3;
    CHECK(mentions(refusal(file), "its header is damaged"));
  }
  data.info[0] = 99;
  CHECK(mentions(refusal(data.file()), "no such event"));
  data.info.resize(3);
  CHECK(mentions(refusal(data.file()), "cut short"));
  data.tracer = 2;
  CHECK(mentions(refusal(data.file()), "Intel BTS"));
  data.tracer = 0;
  CHECK(mentions(refusal(data.file()), "no Intel PT trace"));
  data.features[6] = Blob{}.string("aarch64");
  CHECK(mentions(refusal(data.pipe()), "another architecture, aarch64"));
  CHECK(try_open(scratch.path("absent")) == nullptr);
  CHECK(message == "cannot open it: No such file or directory");
  CHECK(try_open("/dev/zero") == nullptr);
  CHECK(mentions(message, "not a perf.data file"));
}

TEST_CASE_METHOD(PerfDataTest, "what precedes damage is decoded, and the damage is named") {
  data.trace(visit(100)).comm({150}, "main").trace(joined({visit(200), visit(300)}));
  const size_t second = data.records_offset() + data.trace_positions[1];
  const size_t in_third_visit = second + 48 + visit(200).bytes().size() + 3;
  Bytes file = data.file();
  Lines expected = visits_at({100, 200, 300});
  std::string words = "cut short";
  SECTION("a killed recorder") {
    file.resize(data.records_offset() + data.records.size());
    std::fill_n(&file[48], 8, 0);
    words = "killed";
  }
  SECTION("cut in the features") { file.pop_back(); }
  SECTION("cut in a buffer") {
    file.resize(in_third_visit);
    expected.resize(4);
  }
  SECTION("a pipe cut in a record") {
    file = data.pipe();
    file.resize(file.size() - data.records.size() + data.trace_positions[1] - 5);
    expected.resize(2);
  }
  SECTION("a record of size 0, which the index gets past") {
    file[second - 56 + 6] = 0;
    words = fmt::format("at offset {}; reading goes on at {}", second - 56, second);
  }
  SECTION("a buffer of terabytes") {
    file[second + 13] = 0x7f;
    expected.resize(2);
    words = "impossible size";
  }
  SECTION("a record without its fields") {
    file = data.record(PERF_RECORD_MMAP, {}).file();
    words = "a record of type 1 is damaged";
  }
  SECTION("a feature without its fields") {
    data.features[2] = Blob{}.words({pair(0, 0x10'0000), 0});
    file = data.file();
    words = "feature 2";
  }
  Lines lines = samples_of(open(file));
  CHECK(mentions(lines.back(), words));
  lines.pop_back();
  CHECK(lines == expected);
}

TEST_CASE_METHOD(PerfDataTest, "a limit is named, and what precedes it is decoded") {
  data.trace(visit(100));
  SECTION("cpus") { data.set(PerfData::per_cpu, 1).start({200, 7, 7, 1'000'000}); }
  SECTION("queues") {
    options.flags = iptng_perf_timeless;
    for (uint32_t idx = 1; idx <= 65536; ++idx) data.trace(Bytes{}, {idx});
  }
  const Lines lines = samples();
  CHECK(lines.size() == 3);
  CHECK(mentions(lines.back(), "limit of 65536 "));
}

TEST_CASE_METHOD(PerfDataTest, "a file that shrinks while it is read ends with a message") {
  const Perf perf = open(data.trace(visit(100)).file());
  std::filesystem::resize_file(scratch.path("perf.data"), 10);
  CHECK(samples_of(perf).empty());
  CHECK(mentions(iptng_perf_message(perf.get()), "shrunk"));
}

TEST_CASE_METHOD(PerfDataTest, "the reader checks its arguments") {
  const Perf owner = open(data.trace(visit(100)).file());
  iptng_perf* const perf = owner.get();
  iptng_perf_buffer buffer{};
  CHECK(iptng_perf_get_buffer(perf, 0, 0, &buffer, sizeof buffer.size) == 0);
  CHECK((buffer.size != 0 && buffer.tid == 0));
  CHECK(iptng_perf_get_buffer(perf, 0, 1, &buffer, sizeof buffer) == -pte_eos);
  CHECK(iptng_perf_get_buffer(perf, 1, 0, &buffer, sizeof buffer) == -pte_eos);
  CHECK(iptng_perf_get_buffer(perf, 0, 0, nullptr, 0) == -pte_invalid);
  CHECK(iptng_perf_read_stretch(perf, 0, 1, 0, nullptr, 0) == -pte_eos);
  CHECK(iptng_perf_read_stretch(perf, 0, 0, 0, nullptr, 1) == -pte_invalid);
  CHECK(iptng_perf_read_turns(perf, 0, 0, nullptr, 1) == -pte_invalid);
  CHECK(iptng_perf_get_config(perf, 0, nullptr) == -pte_invalid);
  CHECK(iptng_perf_add_space(perf, 0, nullptr, nullptr) == -pte_invalid);
  CHECK(iptng_perf_get_event(perf, 1) == nullptr);
  CHECK(iptng_perf_get_binary(perf, 1) == nullptr);
  CHECK(iptng_perf_get_space(perf, 2) == nullptr);
  CHECK(iptng_perf_find_mapping(perf, 0x1000) == nullptr);
  CHECK(iptng_perf_next(nullptr) == nullptr);
  options.flags = 1U << 30;
  CHECK(mentions(refusal(data.file()), "unknown flag"));
}

}  // namespace
}  // namespace iptng::test
