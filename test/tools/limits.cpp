// Input that asks for too much, under a cap of 256 MiB and ten seconds.
#include <cstring>

#include "support/perf_data.hpp"
#include "tool.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t terabytes = uint64_t{4} << 40;

class Greedy : public Tool {
 public:
  Greedy() {
    data.mmap({}, 0x1000, write("t.bin", hex("ffe0")));
    data.trace(Trace{}.psb().tsc(100).mode().psbend().pge(0x1000).pgd());
  }

  // What the tool says of `file`. It must still print `output`.
  std::string complaint_about(const Bytes& file, std::string_view output = "1000") {
    write("perf.data", file);
    const Outcome outcome =
        shell("ulimit -v 262144 -t 10; iptng script --strict --itrace=b -F ip,addr | head -n 9");
    INFO(outcome.out << outcome.err);
    CHECK(outcome.status == 1);
    CHECK(outcome.out.find(output) != std::string::npos);
    return outcome.err;
  }

  static Bytes with_word(Bytes file, size_t offset, uint64_t value) {
    std::memcpy(&file[offset], &value, sizeof value);
    return file;
  }

  PerfData data;
};

auto says(const std::string& part) {
  return Catch::Matchers::Predicate<std::string>(
      [=](const std::string& text) { return text.find(part) != std::string::npos; }, part);
}

}  // namespace

TEST_CASE_METHOD(Greedy, "a length that claims terabytes is not believed") {
  SECTION("of the events") {
    CHECK_THAT(complaint_about(with_word(data.file(), 32, terabytes), ""), says("events"));
  }
  SECTION("of the records") {
    CHECK_THAT(complaint_about(with_word(data.file(), 48, terabytes)), says("cut short"));
  }
  SECTION("of a trace buffer") {
    data.record(71, Blob{}.words({terabytes, 0, 1}).put(Place{}, 0));
    CHECK_THAT(complaint_about(data.pipe()), says("cut short"));
  }
  SECTION("of a part of the header") {
    const size_t first_size = data.records_offset() + data.records.size() + 8;
    CHECK_THAT(complaint_about(with_word(data.file(), first_size, terabytes)),
               says("after its records"));
  }
}

TEST_CASE_METHOD(Greedy, "a zstd bomb of 100 GiB is refused") {
  Blob runs;  // Each block repeats one byte 128 KiB times.
  for (int block = 0; block < 16000; ++block) runs.put(uint32_t{0x63'100002});
  data.record(81, hex("28b52ffd 00 50"));
  for (int i = 0; i < 52; ++i) data.record(81, runs);
  CHECK_THAT(complaint_about(data.file()), says("limit of 1000 bytes for each compressed one"));
}

TEST_CASE_METHOD(Greedy, "two million queues are refused") {
  Bytes file = data.pipe();
  const Bytes queue = PerfData{}.trace(hex("00")).records;
  constexpr size_t idx_offset = 32;
  size_t at = file.size();
  file.resize(at + 2'000'000 * queue.size());
  for (uint32_t idx = 1; at != file.size(); ++idx, at += queue.size()) {
    std::memcpy(&file[at], queue.data(), queue.size());
    std::memcpy(&file[at + idx_offset], &idx, sizeof idx);
  }
  CHECK_THAT(complaint_about(file), says("limit of 65536 queues"));
}

}  // namespace iptng::test
