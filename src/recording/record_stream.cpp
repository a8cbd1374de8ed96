#include "recording/record_stream.hpp"

#include "perf/inflater.hpp"
#include "perf/parse.hpp"

namespace iptng::recording {
namespace {

// Trace is skipped, so reading far ahead would be wasted.
constexpr size_t window_size = 16 << 10;

class RecordStream {
 public:
  RecordStream(const RecordSource& source, Contents& contents)
      : source_(source), contents_(contents), position_(source.records.offset) {}

  void read_all() {
    try {
      while (position_ < source_.records.end()) read_one();
      if (inflater_.is_inside_record()) note("compressed data is cut short");
    } catch (const Damaged& excess) {
      note(excess.what(), "the rest is ignored");
    }
  }

 private:
  [[nodiscard]] uint64_t left() const { return source_.records.end() - position_; }

  void note(const std::string& what, const std::string& consequence = {}) {
    contents_.damage.note(what + " at offset " + std::to_string(start_) +
                          (source_.name.empty() ? "" : " of " + source_.name) +
                          (consequence.empty() ? "" : "; " + consequence));
  }

  void read_one() {
    start_ = position_;
    const auto header = parse_header(window_.at(position_, std::min(left(), header_size)));
    if (header && header->size < header_size) return skip_damage();
    if (!header || header->size > left()) return run_out();
    const ByteSpan body = window_.at(position_, header->size).subspan(header_size);
    position_ += header->size;

    Fields in(body);
    switch (header->type) {
      case RecordType::auxtrace: return read_trace(in);
      case RecordType::header_tracing_data: return read_tracing_data(in.u32());
      case RecordType::compressed: return inflate(body);
      case RecordType::compressed2: return inflate(in.bytes(in.u64()));
      default:
        add(*header, body,
            source_.name.empty() ? std::optional(start_ + header_size) : std::nullopt);
    }
  }

  void add(const Header& header, ByteSpan body, std::optional<uint64_t> position) {
    if (contents_.add(header, body, position)) return;
    note("a record of type " + std::to_string(static_cast<uint32_t>(header.type)) + " is damaged");
  }

  void read_trace(Fields& in) {
    Buffer buffer{.position = position_, .size = in.u64(), .after_damage = skipped_damage_};
    buffer.offset = in.u64();
    buffer.reference = in.u64();
    const uint32_t idx = in.u32();
    buffer.tid = in.s32();
    buffer.cpu = in.s32();
    if (!in.ok() || (buffer.size > left() && source_.is_whole)) return skip_damage();

    const bool is_cut = buffer.size > left();
    buffer.size = std::min(buffer.size, left());
    if (source_.name.empty()) contents_.queues.add(idx, buffer);
    position_ += buffer.size;
    if (is_cut) run_out();
  }

  void read_tracing_data(uint32_t size) {
    if (size > left()) return run_out();
    max_feature_size.check(size);
    const std::vector<uint8_t> content = source_.file.read(position_, size);
    (void)contents_.features.read(feature::tracing_data, content, contents_.events);
    position_ += size;
  }

  void inflate(ByteSpan payload) {
    contents_.properties |= iptng_perf_is_compressed;
    try {
      inflater_.feed(payload, [&](const Header& header, ByteSpan body) { add(header, body, {}); });
    } catch (const Damaged& damage) {
      note(damage.what(), "later compressed records are ignored");
    }
  }

  // The record needs more bytes than are left.
  void run_out() {
    if (source_.is_whole) return skip_damage();
    if (!source_.is_known_to_be_cut) note("the file is cut short inside the record");
    position_ = source_.records.end();
  }

  void skip_damage() {
    position_ = next_listed_trace();
    skipped_damage_ = true;
    note("a record has an impossible size",
         left() == 0 ? "the rest is ignored" : "reading goes on at " + std::to_string(position_));
  }

  // The first AUXTRACE record after the current one, or the end.
  uint64_t next_listed_trace() {
    const uint64_t end = source_.records.end();
    for (; index_position_ + section_size <= source_.trace_index.size;
         index_position_ += section_size) {
      const uint64_t entry = source_.trace_index.offset + index_position_;
      const uint64_t offset = Fields(window_.at(entry, section_size)).u64();
      if (offset <= start_ || offset >= end || end - offset < auxtrace_size) continue;
      if (RecordType{Fields(window_.at(offset, header_size)).u32()} == RecordType::auxtrace) {
        return offset;
      }
    }
    return end;
  }

  const RecordSource& source_;
  Contents& contents_;
  Window<File> window_{source_.file, window_size};
  Inflater inflater_;
  uint64_t position_;
  uint64_t start_ = 0;                          // Of the current record.
  uint64_t index_position_ = sizeof(uint64_t);  // The index starts with its length.
  bool skipped_damage_ = false;
};

}  // namespace

void read_records(const RecordSource& source, Contents& contents) {
  RecordStream(source, contents).read_all();
}

}  // namespace iptng::recording
