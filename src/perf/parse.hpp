// Bytes to the three parts of a record.
//
// Each part is parsed alone, because containers differ in how they find the trailer and in what
// they tolerate. The bytes may be damaged and need not be aligned.
#pragma once

#include <bit>
#include <span>

#include "perf/fields.hpp"

namespace iptng::perf {

// The header at the start of `bytes`, unchecked, or nothing if they are too few.
std::optional<Header> parse_header(std::span<const uint8_t> bytes);

struct ParsedBody {
  Body body;
  size_t size = 0;  // What the body takes, with a name padded to 8 bytes. It can exceed the bytes.
  BodyDefect defect = BodyDefect::none;
};

// `bytes` are those of the record after its header. An Unknown body takes them all.
[[nodiscard]] ParsedBody parse_body(const Header& header, std::span<const uint8_t> bytes);

constexpr size_t trailer_size(uint64_t sample_type) {
  constexpr uint64_t fields = sample::tid | sample::time | sample::id | sample::cpu |
                              sample::stream_id | sample::identifier;
  return sizeof(uint64_t) * static_cast<size_t>(std::popcount(sample_type & fields));
}

// The trailer at the start of `bytes`. Fields that do not fit are absent.
Trailer parse_trailer(uint64_t sample_type, std::span<const uint8_t> bytes);

// The word at the end of `bytes`, which is where any trailer has its identifier.
std::optional<uint64_t> parse_identifier(std::span<const uint8_t> bytes);

}  // namespace iptng::perf
