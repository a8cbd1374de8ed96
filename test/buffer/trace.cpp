// A trace buffer with one writer, and its stored form.
#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <string>

#include "buffer/block.hpp"
#include "support/scratch.hpp"

namespace iptng::test {
namespace {

// The record's position in the trace, or the error.
int64_t reserve(const iptng_trace& trace, uint64_t size, uint64_t within = 0) {
  uint64_t offset = 0;
  const int status = iptng_trace_reserve(&trace, size, within, &offset);
  return status < 0 ? status : static_cast<int64_t>(offset - query(trace).begin);
}

void append(const iptng_trace& trace, std::string_view text) {
  void* address = nullptr;
  REQUIRE(iptng_trace_reserve_address(&trace, text.size(), 0, &address) == 0);
  std::ranges::copy(text, static_cast<char*>(address));
}

std::string contents(const iptng_trace& trace) {
  std::string text(query(trace).size, '?');
  REQUIRE(iptng_trace_read(&trace, 0, text.data(), text.size()) == 0);
  return text;
}

int try_open(std::span<uint8_t> bytes, uint64_t offset = 0) {
  iptng_trace trace;
  return iptng_trace_open(&trace, bytes.data(), bytes.size(), offset);
}

// The header of the first trace in a block.
iptng_trace_header& header(Block& block) {
  return *reinterpret_cast<iptng_trace_header*>(block.bytes.data());
}

bool all_are(std::span<const uint8_t> bytes, uint8_t value) {
  return std::ranges::all_of(bytes, [&](uint8_t byte) { return byte == value; });
}

TEST_CASE("records follow each other without padding") {
  Block block;
  const iptng_trace trace = block.add(config(100, 10));
  CHECK(reserve(trace, 3) == 0);
  CHECK(reserve(trace, 10) == 3);
  CHECK(reserve(trace, 5, 4) == 13 + 4);
  void* address = nullptr;
  CHECK(iptng_trace_reserve_address(&trace, 2, 1, &address) == 0);
  CHECK(address == &block.bytes[query(trace).begin + 18 + 1]);
  CHECK(query(trace).size == 20);
}

TEST_CASE("a record that does not fit ends the trace, even for smaller ones") {
  Block block;
  const iptng_trace trace = block.add(config(10, 8));
  CHECK(reserve(trace, 7) == 0);
  CHECK(reserve(trace, 4) == -iptng_trace_full);
  CHECK(reserve(trace, 1) == -iptng_trace_full);
  CHECK(query(trace).size == 7);
  CHECK(query(trace).truncated == 1);
}

TEST_CASE("a trace that is exactly full is truncated only by the next record") {
  Block block;
  const iptng_trace trace = block.add(config(8, 8));
  CHECK(reserve(trace, 8) == 0);
  CHECK(query(trace).truncated == 0);
  CHECK(reserve(trace, 1) == -iptng_trace_full);
  CHECK(query(trace).truncated == 1);
  CHECK(query(trace).size == 8);
}

TEST_CASE("an impossible record is refused and changes nothing") {
  Block block;
  const iptng_trace trace = block.add(config(100, 10));
  CHECK(reserve(trace, 0) == -iptng_trace_invalid);
  CHECK(reserve(trace, 11) == -iptng_trace_invalid);
  CHECK(reserve(trace, UINT64_MAX) == -iptng_trace_invalid);
  CHECK(reserve(trace, 4, 4) == -iptng_trace_invalid);
  CHECK(query(trace).size == 0);
  CHECK(query(trace).truncated == 0);
}

#if SIZE_MAX == UINT64_MAX
TEST_CASE("failed reservations do not wrap the cursor") {
  // Four of these records would. Only the header is ever touched.
  constexpr uint64_t huge = uint64_t{1} << 62;
  Block block;
  iptng_trace trace = block.allocate(config(huge, huge, 2));
  REQUIRE(iptng_trace_init(&trace, block.bytes.data(), block.used, iptng_trace_no_zero) == 0);
  CHECK(reserve(trace, huge) == 0);
  for (int i = 0; i < 20; ++i) CHECK(reserve(trace, huge) == -iptng_trace_full);
  CHECK(query(trace).size == huge);
}
#endif

TEST_CASE("impossible descriptions are refused") {
  const iptng_trace_config description =
      GENERATE(config(0, 0), config(10, 0), config(10, 11), config(10, 1, 0, 48),
               config(UINT64_MAX - 100, 1, 1), config(uint64_t{1} << 62, uint64_t{1} << 62, 3),
               config(uint64_t{1} << 52, uint64_t{1} << 52));
  iptng_trace trace;
  CHECK(iptng_trace_describe(&trace, &description) == -iptng_trace_bad_config);
}

TEST_CASE("structures of other sizes") {
  struct {
    iptng_trace_config known;
    uint64_t newer;
  } description = {config(100, 10), 0};
  iptng_trace trace;
  description.known.size = sizeof description.known - 1;
  CHECK(iptng_trace_describe(&trace, &description.known) == -iptng_trace_bad_config);
  description.known.size = sizeof description;
  CHECK(iptng_trace_describe(&trace, &description.known) == 0);
  description.newer = 1;
  CHECK(iptng_trace_describe(&trace, &description.known) == -iptng_trace_bad_config);

  std::array<iptng_trace_info, 2> info{};
  info[0].max_record_size = info[1].size = 77;
  CHECK(iptng_trace_query(&trace, info.data(), offsetof(iptng_trace_info, max_record_size)) == 0);
  CHECK(info[0].max_size == 100);
  CHECK(info[0].max_record_size == 77);
  CHECK(iptng_trace_query(&trace, info.data(), sizeof info) == 0);
  CHECK(info[0].max_record_size == 10);
  CHECK(info[1].size == 0);
}

TEST_CASE("the steps come in order, and room is claimed once") {
  Block block;
  iptng_trace trace{};
  iptng_trace_info info;
  char byte = 0;
  CHECK(iptng_trace_query(&trace, &info, sizeof info) == -iptng_trace_bad_order);
  CHECK(iptng_trace_allocate(&trace, Block::claim, &block) == -iptng_trace_bad_order);

  trace = described(config(100, 10));
  CHECK(query(trace).allocated == 0);
  CHECK(iptng_trace_init(&trace, block.bytes.data(), 1000, 0) == -iptng_trace_bad_order);

  CHECK(iptng_trace_allocate(&trace, Block::claim, &block) == 0);
  CHECK(iptng_trace_allocate(&trace, Block::claim, &block) == -iptng_trace_bad_order);
  CHECK(block.claims == 1);
  CHECK(query(trace).allocated == block.used);
  CHECK(reserve(trace, 1) == -iptng_trace_bad_order);
  CHECK(iptng_trace_read(&trace, 0, &byte, 1) == -iptng_trace_bad_order);
}

TEST_CASE("a trace stays unallocated if its allocator refuses or errs") {
  struct Answer {
    int status;
    uint64_t offset;
    int expected;
  };
  Answer answer = GENERATE(Answer{-1, 0, -iptng_trace_no_room}, Answer{1, 0, -iptng_trace_no_room},
                           Answer{0, 32, -iptng_trace_misaligned},
                           Answer{0, UINT64_MAX - 63, -iptng_trace_no_room});
  const auto allocator = [](uint64_t, uint64_t, uint64_t* offset, void* context) {
    *offset = static_cast<Answer*>(context)->offset;
    return static_cast<Answer*>(context)->status;
  };
  iptng_trace trace = described(config(100, 10));
  CHECK(iptng_trace_allocate(&trace, allocator, &answer) == answer.expected);
  CHECK(query(trace).allocated == 0);
}

TEST_CASE("the first record is aligned in the block") {
  const uint32_t alignment = GENERATE(0U, 1U, 8U, 128U, 4096U);
  Block block;
  block.used = 1;
  const iptng_trace trace = block.add(config(100, 10, 0, alignment));
  CHECK(query(trace).begin % (alignment != 0 ? alignment : 64) == 0);
  CHECK(query(trace).begin + 100 == block.used);
}

TEST_CASE("initialising needs an aligned block that holds the whole trace") {
  Block block;
  iptng_trace trace = block.allocate(config(100, 10));
  uint8_t* const start = block.bytes.data();
  CHECK(iptng_trace_init(&trace, start, block.used - 1, 0) == -iptng_trace_no_room);
  CHECK(iptng_trace_init(&trace, start + 4, block.used, 0) == -iptng_trace_misaligned);
  CHECK(iptng_trace_init(&trace, start, block.used, 2) == -iptng_trace_invalid);
  CHECK(all_are(block.bytes, 0));
  CHECK(iptng_trace_init(&trace, start, block.used, 0) == 0);
}

TEST_CASE("initialising zeroes the records unless told not to, and nothing around them") {
  const bool zero = GENERATE(true, false);
  Block block;
  std::ranges::fill(block.bytes, 0xaa);
  block.used = 64;
  const iptng_trace trace = block.add(config(100, 10), zero ? 0 : iptng_trace_no_zero);
  CHECK(all_are(block.bytes.first(64), 0xaa));
  CHECK(all_are(block.bytes.subspan(query(trace).begin, 100), zero ? 0 : 0xaa));
  CHECK(all_are(block.bytes.subspan(block.used), 0xaa));
  CHECK(try_open(block.bytes, 64) == 0);
}

TEST_CASE("initialising again empties a truncated trace") {
  Block block;
  iptng_trace trace = block.add(config(4, 4));
  append(trace, "old");
  CHECK(reserve(trace, 4) == -iptng_trace_full);
  CHECK(iptng_trace_init(&trace, block.bytes.data(), block.used, 0) == 0);
  append(trace, "new!");
  CHECK(contents(trace) == "new!");
  CHECK(query(trace).truncated == 0);
}

TEST_CASE("reading and writing stay within reserved records") {
  Block block;
  const iptng_trace trace = block.add(config(10, 8));
  append(trace, "abcdef");
  if (GENERATE(false, true)) CHECK(reserve(trace, 8) == -iptng_trace_full);
  CHECK(iptng_trace_write(&trace, 4, "EF", 2) == 0);
  CHECK(iptng_trace_write(&trace, 6, "", 0) == 0);

  using Range = std::pair<uint64_t, size_t>;
  for (const auto& [position, size] : {Range{5, 2}, {7, 0}, {UINT64_MAX, 2}, {2, SIZE_MAX - 1}}) {
    std::string text = "xx";
    CHECK(iptng_trace_read(&trace, position, text.data(), size) == -iptng_trace_bad_range);
    CHECK(iptng_trace_write(&trace, position, text.data(), size) == -iptng_trace_bad_range);
    CHECK(text == "xx");
  }
  CHECK(contents(trace) == "abcdEF");
}

TEST_CASE("two traces in one block are read from a read-only copy") {
  Block block;
  const iptng_trace first = block.add(config(5, 5));
  const iptng_trace second = block.add(config(100, 10));
  append(first, "one");
  append(second, "two");
  CHECK(reserve(first, 5) == -iptng_trace_full);
  append(second, "three");

  Block copy;
  std::ranges::copy(block.bytes, copy.bytes.begin());
  std::ranges::fill(block.bytes, 0);
  REQUIRE(mprotect(copy.bytes.data(), copy.bytes.size(), PROT_READ) == 0);
  iptng_trace trace;
  REQUIRE(iptng_trace_open(&trace, copy.bytes.data(), block.used, 0) == 0);
  CHECK(contents(trace) == "one");
  CHECK(query(trace).truncated == 1);
  REQUIRE(iptng_trace_open(&trace, copy.bytes.data(), block.used, 192) == 0);
  CHECK(contents(trace) == "twothree");
  CHECK(query(trace).truncated == 0);
  CHECK(query(trace).allocated == 228);
  CHECK(query(trace).max_size == 100);
  CHECK(query(trace).max_record_size == 10);
}

TEST_CASE("the stored form of version 1 never changes") {
  Block block;
  const iptng_trace trace = block.add(config(6, 4));
  append(trace, "abc");
  CHECK(reserve(trace, 4) == -iptng_trace_full);

  Bytes expected =
      hex("89 49 50 54 4e 47 54 42  01000000 00000000  0600000000000000  0400000000000000"
          "00100000 40000000  d9ba8fc93ea8a378  0100000000000000  0300000000000000"
          "0700000000000000");
  expected.resize(128);
  expected.insert(expected.end(), {'a', 'b', 'c', 0, 0, 0});
  CHECK(Bytes(block.bytes.data(), block.bytes.data() + block.used) == expected);
}

TEST_CASE("opening needs the whole trace") {
  Block block;
  block.add(config(100, 10));
  for (size_t size = 0; size < block.used; ++size) {
    CHECK(try_open(block.bytes.first(size)) == -iptng_trace_no_room);
  }
  CHECK(try_open(block.bytes, UINT64_MAX - 7) == -iptng_trace_no_room);
  CHECK(try_open(block.bytes, 4) == -iptng_trace_misaligned);
  CHECK(try_open(block.bytes, 8) == -iptng_trace_bad_magic);
}

TEST_CASE("any flipped bit in the fixed part of a header is refused") {
  Block block;
  block.add(config(100, 10));
  for (unsigned bit = 0; bit < 8 * sizeof(iptng_trace_header); ++bit) {
    const unsigned byte = bit / 8;
    if (byte >= 48 && byte < 72) continue;
    const int expected = byte < 8    ? -iptng_trace_bad_magic
                         : byte < 12 ? -iptng_trace_bad_version
                                     : -iptng_trace_damaged;
    CAPTURE(bit);
    block.bytes[byte] ^= static_cast<uint8_t>(1 << bit % 8);
    CHECK(try_open(block.bytes) == expected);
    block.bytes[byte] ^= static_cast<uint8_t>(1 << bit % 8);
  }
}

TEST_CASE("impossible limits are refused even with the right checksum") {
  Block block;
  const Bytes bytes =
      hex("89 49 50 54 4e 47 54 42  01000000 00000000  c0ffffffffffffff  0100000000000000"
          "01000000 40000000  8cbf58c948797d3d  0000000000000000  ffffffffffffffff");
  std::ranges::copy(bytes, block.bytes.begin());
  CHECK(try_open(block.bytes) == -iptng_trace_damaged);
}

TEST_CASE("counters that no writers could leave are refused") {
  struct Counters {
    uint64_t closed, final_size, cursor;
  };
  const Counters counters = GENERATE(
      Counters{1, UINT64_MAX, 50}, Counters{0, 95, 95}, Counters{2, 95, 105}, Counters{1, 101, 105},
      Counters{1, 90, 105}, Counters{1, 95, 121}, Counters{0, UINT64_MAX, UINT64_MAX});
  Block block;
  const iptng_trace trace = block.add(config(100, 10, 2));
  header(block).closed = counters.closed;
  header(block).final_size = counters.final_size;
  header(block).cursor = counters.cursor;
  CHECK(try_open(block.bytes) == -iptng_trace_damaged);
  iptng_trace_info info;
  CHECK(iptng_trace_query(&trace, &info, sizeof info) == -iptng_trace_damaged);
  CHECK(iptng_trace_write(&trace, 0, "x", 1) == -iptng_trace_damaged);
}

TEST_CASE("limits that change after opening do not move the bounds") {
  Block block;
  const iptng_trace trace = block.add(config(10, 8));
  header(block).max_size = header(block).max_record_size = 1000;
  CHECK(reserve(trace, 9) == -iptng_trace_invalid);
  CHECK(reserve(trace, 8) == 0);
  CHECK(reserve(trace, 8) == -iptng_trace_full);
}

TEST_CASE("a writer that stops as it fills the trace hides the size, but not the records") {
  Block block;
  iptng_trace trace = block.add(config(10, 8));
  append(trace, "abcdef");
  header(block).cursor += 8;
  CHECK(reserve(trace, 1) == -iptng_trace_full);

  REQUIRE(iptng_trace_open(&trace, block.bytes.data(), block.used, 0) == 0);
  iptng_trace_info info;
  CHECK(iptng_trace_query(&trace, &info, sizeof info) == -iptng_trace_busy);
  CHECK(info.size == 0);
  CHECK(info.truncated == 1);
  std::string text(11, '\0');
  CHECK(iptng_trace_read(&trace, 0, text.data(), 11) == -iptng_trace_bad_range);
  CHECK(iptng_trace_read(&trace, 0, text.data(), 10) == 0);
  CHECK(text.starts_with("abcdef"));

  header(block).final_size = 6;
  CHECK(contents(trace) == "abcdef");
}

TEST_CASE("NULL is refused") {
  Block block;
  const iptng_trace_config description = config(100, 10);
  iptng_trace trace = block.add(description);
  iptng_trace_info info;
  uint64_t offset = 0;
  void* address = block.bytes.data();
  for (const int status :
       {iptng_trace_describe(nullptr, &description), iptng_trace_describe(&trace, nullptr),
        iptng_trace_allocate(nullptr, Block::claim, &block),
        iptng_trace_allocate(&trace, nullptr, &block), iptng_trace_init(nullptr, address, 1000, 0),
        iptng_trace_init(&trace, nullptr, 1000, 0), iptng_trace_open(nullptr, address, 1000, 0),
        iptng_trace_open(&trace, nullptr, 1000, 0), iptng_trace_reserve(nullptr, 1, 0, &offset),
        iptng_trace_reserve(&trace, 1, 0, nullptr),
        iptng_trace_reserve_address(nullptr, 1, 0, &address),
        iptng_trace_reserve_address(&trace, 1, 0, nullptr),
        iptng_trace_query(nullptr, &info, sizeof info),
        iptng_trace_query(&trace, nullptr, sizeof info), iptng_trace_read(nullptr, 0, address, 0),
        iptng_trace_read(&trace, 0, nullptr, 0), iptng_trace_write(nullptr, 0, address, 0),
        iptng_trace_write(&trace, 0, nullptr, 0)}) {
    CHECK(status == -iptng_trace_invalid);
  }
  CHECK(query(trace).size == 0);
}

TEST_CASE("each result has a description of its own") {
  std::set<std::string> seen = {iptng_trace_strerror(INT32_MIN)};
  for (int status = 0; status >= -iptng_trace_busy; --status) {
    CHECK(seen.insert(iptng_trace_strerror(status)).second);
  }
}

}  // namespace
}  // namespace iptng::test
