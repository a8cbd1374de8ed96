// What is written reads back.
#include "perf/features.hpp"
#include "perf/parse.hpp"
#include "perf/write.hpp"
#include "support/catch.hpp"

namespace iptng::test {
namespace {

ByteSpan span_of(const std::string& bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

TEST_CASE("a written record parses to the same body and trailer") {
  const perf::Thread thread{7, 8};
  const std::string record = perf::kernel_record(perf::Comm{thread, "main", true}, {thread, 99, 3});
  const std::optional<perf::Header> header = perf::parse_header(span_of(record));
  REQUIRE(header);
  CHECK(header->size == record.size());

  const ByteSpan rest = span_of(record).subspan(perf::header_size);
  const perf::ParsedBody parsed = perf::parse_body(*header, rest);
  const auto& comm = std::get<perf::Comm>(parsed.body);
  CHECK((comm.thread == thread && comm.comm == "main" && comm.exec));
  const perf::Trailer trailer =
      perf::parse_trailer(perf::written_trailer_fields(true), rest.subspan(parsed.size));
  CHECK((trailer.thread == thread && trailer.time == 99U && trailer.cpu == 3U));
  CHECK(trailer.identifier.value_or(0) == perf::written_event_id);
}

TEST_CASE("the head of a file has the size that is announced") {
  const std::string attributes(128, '\0');
  CHECK(perf::file_head(attributes, 0, {}).size() == perf::file_head_size(attributes.size()));
}

TEST_CASE("the number of cpus and the times of the samples are read, if they are whole") {
  perf::Events events;
  perf::Features features;
  const auto read = [&](unsigned number, const perf::FieldWriter& content) {
    return perf::Features::is_read(number) && features.read(number, span_of(content.data), events);
  };
  CHECK(read(7, perf::FieldWriter{}.add(uint32_t{8})));
  CHECK(read(21, perf::FieldWriter{}.add(uint64_t{100})));
  CHECK(features.cpu_count == 0);
  CHECK(features.first_sample_time == 0);

  CHECK(read(7, perf::FieldWriter{}.add(uint32_t{8}, uint32_t{6})));
  CHECK(read(21, perf::FieldWriter{}.add(uint64_t{100}, uint64_t{1} << 40)));
  CHECK(features.cpu_count == 8);
  CHECK(features.first_sample_time == 100);
  CHECK(features.last_sample_time == uint64_t{1} << 40);
}

}  // namespace
}  // namespace iptng::test
