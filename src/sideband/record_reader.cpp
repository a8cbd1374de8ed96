#include "sideband/record_reader.hpp"

#include <algorithm>

#include "perf/parse.hpp"

namespace iptng::sideband {
namespace {

// tsc - offset, stopping at both ends of the range.
uint64_t earlier_by(uint64_t tsc, int64_t offset) {
  const uint64_t result = tsc - static_cast<uint64_t>(offset);
  if (offset >= 0) return result <= tsc ? result : 0;
  return result >= tsc ? result : UINT64_MAX;
}

}  // namespace

int RecordReader::next() {
  record_ = {};
  record_.offset = next_offset_;
  const auto rest = std::span<const uint8_t>(bytes_).subspan(next_offset_);

  const std::optional<perf::Header> header = perf::parse_header(rest);
  if (header && header->size < perf::header_size) return -pte_nosync;
  if (rest.empty() || (header && header->type == perf::RecordType::none)) return -pte_eos;
  cut_off_ = !header || header->size > rest.size();
  if (cut_off_) return -pte_eos;

  record_.header = *header;
  const int status = read_body(rest.first(header->size).subspan(perf::header_size));
  if (status == 0) next_offset_ += header->size;
  return status;
}

bool RecordReader::time_wrapped() const {
  const uint64_t time = record_.trailer.time.value_or(0);
  return time != 0 && format_.clock.predates_counter(time);
}

int RecordReader::read_body(std::span<const uint8_t> bytes) {
  const auto [body, size, defect] = perf::parse_body(record_.header, bytes);
  if (defect == perf::BodyDefect::no_room_for_name) return -pte_internal;  // As libipt-sb has it.
  if (defect == perf::BodyDefect::unterminated_name) return -pte_bad_packet;
  if (size > bytes.size()) return -pte_nosync;
  record_.body = body;
  return std::holds_alternative<perf::Unknown>(body) ? 0 : read_trailer(bytes.subspan(size));
}

int RecordReader::read_trailer(std::span<const uint8_t> bytes) {
  uint64_t sample_type = format_.sample_type;
  if (const pev_sample_type* const listed = listed_type(bytes)) {
    sample_type = listed->sample_type;
    if ((sample_type & perf::sample::identifier) == 0) return -pte_bad_config;
  }

  record_.trailer = perf::parse_trailer(sample_type, bytes);
  if (const std::optional<uint64_t> time = record_.trailer.time) {
    // Time 0 marks a record that was made up for something older than the recording.
    if (*time != 0 && !format_.clock.valid()) return -pte_bad_config;
    record_.tsc = earlier_by(*time != 0 ? format_.clock.to_tsc(*time) : 0, format_.tsc_offset);
  }
  return bytes.size() == perf::trailer_size(sample_type) ? 0 : -pte_nosync;
}

const pev_sample_type* RecordReader::listed_type(std::span<const uint8_t> trailer) const {
  const std::optional<uint64_t> identifier = perf::parse_identifier(trailer);
  if (!identifier) return nullptr;
  const auto& types = format_.sample_types;
  const auto listed = std::ranges::find(types, *identifier, &pev_sample_type::identifier);
  return listed != types.end() ? &*listed : nullptr;
}

}  // namespace iptng::sideband
