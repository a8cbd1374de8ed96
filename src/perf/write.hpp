// Records, and the file around them, to bytes. It is the counterpart of parse.hpp, for a recording
// that has one event.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <type_traits>

#include "perf/record.hpp"

struct ZSTD_CCtx_s;

namespace iptng::perf {

// Appends fields as they lie in memory, so the machine must be little-endian.
struct FieldWriter {
  template <class... Field>
  FieldWriter& add(const Field&... fields) {
    static_assert((std::is_trivially_copyable_v<Field> && ...));
    (data.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
    return *this;
  }

  // Text that ends in a NUL and is padded to 8 bytes.
  FieldWriter& name(std::string_view text) {
    data.append(text).append(8 - text.size() % 8, '\0');
    return *this;
  }

  // The same, behind its size.
  FieldWriter& string(std::string_view text) {
    return add(static_cast<uint32_t>((text.size() / 8 + 1) * 8)).name(text);
  }

  std::string data;
};

// The id of the one event.
inline constexpr uint64_t written_event_id = 1;

// When and where something happened.
struct Origin {
  Thread thread;
  uint64_t time = 0;
  std::optional<uint32_t> cpu;  // In per-CPU recordings.
};

// The fields in the trailers that kernel_record() writes. The event's sample_type must have them.
constexpr uint64_t written_trailer_fields(bool per_cpu) {
  return sample::tid | sample::time | sample::identifier | (per_cpu ? sample::cpu : 0);
}

// Takes the bodies that a recording holds: Mmap, Comm, Fork, Exit, Aux, Lost, ItraceStart, Switch.
std::string kernel_record(const Body& body, const Origin& origin);

// For a recording without address filters or Event Trace.
std::string auxtrace_info_record(const PtInfo& info);

// With its trace, which starts at `offset` in the stream of `queue`.
std::string auxtrace_record(uint32_t queue, const Origin& origin, uint64_t offset,
                            std::string_view trace);

// An entry of the feature build_id, which is also a record of a pipe. `id` is raw bytes.
std::string build_id_record(std::string_view path, std::string_view id);

// The contents of features, by their numbers, which must be below 64.
using FeatureContents = std::map<unsigned, std::string>;

// A file is its head, its records and its tail. `attributes` is the event's perf_event_attr.
std::string file_head(std::string_view attributes, uint64_t records_size,
                      const FeatureContents& features);
std::string file_tail(Section records, const FeatureContents& features);

// What a pipe has before its other records. A feature that is too large for a record is left out.
std::string pipe_head(std::string_view attributes, const FeatureContents& features);

// Packs the kernel's records as `perf record -z` does. It is the counterpart of Inflater.
class Deflater {
 public:
  // The COMPRESSED records that hold `records`, to their last byte.
  std::string compressed_records(std::string_view records);

  // The content of the feature `compressed`.
  [[nodiscard]] std::string feature() const;

 private:
  std::shared_ptr<ZSTD_CCtx_s> context_;
  uint64_t total_in_ = 0;
  uint64_t total_out_ = 0;
};

// The size of the head, which is the offset of the first record.
constexpr uint64_t file_head_size(size_t attributes_size) {
  return full_header_size + sizeof written_event_id + attributes_size + section_size;
}

}  // namespace iptng::perf
