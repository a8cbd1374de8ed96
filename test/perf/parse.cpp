#include "perf/parse.hpp"

#include "perf/clock.hpp"
#include "support/catch.hpp"
#include "support/perf_records.hpp"

namespace iptng::test {
namespace {

using namespace perf;

ParsedBody body_of(std::span<const uint8_t> record) {
  const std::optional<Header> header = parse_header(record);
  REQUIRE(header);
  return parse_body(*header, record.subspan(header_size));
}

// Requires that the body is all there is.
template <class Kind>
Kind parsed(const PerfRecords& record) {
  const ParsedBody result = body_of(record.bytes());
  REQUIRE(result.defect == BodyDefect::none);
  REQUIRE(header_size + result.size == record.bytes().size());
  return std::get<Kind>(result.body);
}

TEST_CASE("a header is little-endian and may lie at any address") {
  const Bytes bytes = hex("ff 04030201 0605 0807");
  const std::optional<Header> header = parse_header(std::span(bytes).subspan(1));
  REQUIRE(header);
  CHECK(header->type == RecordType{0x01020304});
  CHECK(header->misc == 0x0506);
  CHECK(header->size == 0x0708);
  CHECK_FALSE(parse_header(std::span(bytes).subspan(2)));
}

TEST_CASE("MMAP2 is MMAP with details before the name") {
  PerfRecords record;
  const bool detailed = GENERATE(false, true);
  record.record(detailed ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, 0, {pair(1, 2), 3, 4, 5});
  if (detailed) record.words({pair(6, 7), 8, 9, pair(10, 11)});
  const auto mmap = parsed<Mmap>(record.name("/bin/true"));

  CHECK(mmap.thread == Thread{1, 2});
  CHECK(std::tuple(mmap.addr, mmap.len, mmap.pgoff) == std::tuple(3U, 4U, 5U));
  CHECK(mmap.filename == "/bin/true");
  REQUIRE(mmap.details.has_value() == detailed);
  if (const auto& d = mmap.details) {
    CHECK(std::tuple(d->maj, d->min, d->ino, d->ino_generation, d->prot, d->flags) ==
          std::tuple(6U, 7U, 8U, 9U, 10U, 11U));
  }
}

TEST_CASE("only the host kernel's CPU mode marks a kernel mapping") {
  const auto mode = GENERATE(range<uint16_t>(0, 8));
  const auto misc = static_cast<uint16_t>(mode | PERF_RECORD_MISC_MMAP_DATA);
  CHECK(parsed<Mmap>(PerfRecords().mmap(1, 2, 3, 4, "x", misc)).kernel ==
        (mode == PERF_RECORD_MISC_KERNEL));
}

TEST_CASE("FORK and EXIT give both pids before both tids") {
  const auto task = [](uint32_t type) {
    return PerfRecords().record(type, 0, {pair(1, 2), pair(3, 4), 5});
  };
  for (const Task& each :
       {Task(parsed<Fork>(task(PERF_RECORD_FORK))), Task(parsed<Exit>(task(PERF_RECORD_EXIT)))}) {
    CHECK(each.thread == Thread{1, 3});
    CHECK(each.parent == Thread{2, 4});
    CHECK(each.time == 5);
  }
}

TEST_CASE("a name is padded to 8 bytes, its NUL included") {
  const std::string name(GENERATE(range<size_t>(0, 18)), 'n');
  const PerfRecords record = PerfRecords().record(PERF_RECORD_COMM, 0, {pair(1, 2)}).name(name);
  CHECK(parsed<Comm>(record).comm == name);
}

TEST_CASE("an unknown body takes the whole record") {
  const ParsedBody result = body_of(PerfRecords().record(PERF_RECORD_SAMPLE, 0, {1, 2}).bytes());
  CHECK(std::holds_alternative<Unknown>(result.body));
  CHECK(result.size == 16);
  CHECK(result.defect == BodyDefect::none);
}

TEST_CASE("a body that is cut anywhere has a defect") {
  // Each copy is exactly as long as the cut, so that a sanitizer sees a read past it.
  const auto defect = [](const PerfRecords& record, ptrdiff_t size) {
    const auto begin = record.bytes().begin();
    return body_of(Bytes(begin, begin + 8 + size)).defect;
  };
  const PerfRecords fork = PerfRecords().fork(1, 2, 3);
  for (int size = 0; size < 24; ++size) CHECK(defect(fork, size) == BodyDefect::too_short);

  const PerfRecords mmap = PerfRecords().mmap(1, 2, 3, 4, "abc");
  for (int size = 0; size < 32; ++size) CHECK(defect(mmap, size) == BodyDefect::no_room_for_name);
  for (int size = 32; size < 36; ++size) CHECK(defect(mmap, size) == BodyDefect::unterminated_name);
  CHECK(defect(mmap, 36) == BodyDefect::none);
}

TEST_CASE("a trailer holds the selected fields in the kernel's order") {
  const Bytes bytes = PerfRecords().record(0, 0, {pair(1, 2), 3, 4, 5, pair(6, 99), 7}).bytes();
  const auto words = std::span(bytes).subspan(header_size);

  SECTION("all of them, whatever other bits are set") {
    const Trailer trailer = parse_trailer(UINT64_MAX, words);
    CHECK(trailer_size(UINT64_MAX) == words.size());
    CHECK(trailer.thread == Thread{1, 2});
    CHECK(std::tie(trailer.time, trailer.id, trailer.stream_id, trailer.cpu, trailer.identifier) ==
          std::tuple(3U, 4U, 5U, 6U, 7U));
  }
  SECTION("each under its own bit") {
    const auto word = words.subspan(8);
    CHECK(parse_trailer(PERF_SAMPLE_TID, word).thread == Thread{3, 0});
    CHECK(parse_trailer(PERF_SAMPLE_TIME, word).time == 3U);
    CHECK(parse_trailer(PERF_SAMPLE_ID, word).id == 3U);
    CHECK(parse_trailer(PERF_SAMPLE_STREAM_ID, word).stream_id == 3U);
    CHECK(parse_trailer(PERF_SAMPLE_CPU, word).cpu == 3U);
    CHECK(parse_trailer(PERF_SAMPLE_IDENTIFIER, word).identifier == 3U);
    CHECK_FALSE(parse_trailer(PERF_SAMPLE_IP, word).time);
  }
  SECTION("as many as fit") {
    const Trailer trailer = parse_trailer(UINT64_MAX, words.first(15));
    CHECK(trailer.thread);
    CHECK_FALSE(trailer.time);
    CHECK_FALSE(trailer.cpu);
  }
  SECTION("with the identifier last") {
    CHECK(parse_identifier(words) == 7U);
    CHECK_FALSE(parse_identifier(words.first(7)));
  }
}

TEST_CASE("the clock turns nanoseconds into ticks") {
  CHECK(Clock{.shift = 4, .mult = 3, .zero = 5}.to_tsc(0x30) == 0xe5);

  // A day at 4 GHz would overflow if it were shifted in one piece.
  constexpr uint64_t day = 86'400'000'000'000;
  CHECK(Clock{.shift = 31, .mult = 1 << 29}.to_tsc(day) == 4 * day);

  CHECK_FALSE(Clock{.mult = 0}.valid());
  CHECK_FALSE(Clock{.shift = 64}.valid());
  CHECK(Clock{.shift = 63}.valid());
}

TEST_CASE("a clock's zero may be negative") {
  const Clock negative{.zero = 0 - uint64_t{100}};
  CHECK(negative.to_tsc(5) == 105);
  CHECK_FALSE(negative.predates_counter(5));

  const Clock positive{.zero = 100};
  CHECK(positive.predates_counter(99));
  CHECK_FALSE(positive.predates_counter(100));
}

}  // namespace
}  // namespace iptng::test
