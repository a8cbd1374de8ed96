#include "perf/write.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace iptng::perf {
namespace {

constexpr int user_mode = static_cast<int>(CpuMode::user);

// perf unpacks each COMPRESSED record into a buffer of the size that the feature names. A piece
// fits in there behind the rest of a record, and in one record even if it does not shrink.
constexpr size_t compressed_piece_size = 32 << 10;
constexpr uint32_t unpacking_buffer_size = 128 << 10;

// A record that still lacks its header.
struct Draft {
  RecordType type;
  int misc;
  FieldWriter body;

  [[nodiscard]] std::string finish() const {
    const auto size = static_cast<uint16_t>(header_size + body.data.size());
    return FieldWriter{}.add(type, static_cast<uint16_t>(misc), size).data + body.data;
  }
};

FieldWriter task_body(const Task& task) {
  return FieldWriter{}.add(task.thread.pid, task.parent.pid, task.thread.tid, task.parent.tid,
                           task.time);
}

Draft draft(const Mmap& map) {
  Draft record{RecordType::mmap2, user_mode, {}};
  record.body.add(map.thread, map.addr, map.len, map.pgoff);
  if (map.build_id.empty()) {
    record.body.add(*map.details);
  } else {
    // It takes the place of the device and inode.
    std::array<uint8_t, max_build_id_size> id{};
    const size_t size = std::min(id.size(), map.build_id.size());
    std::copy_n(map.build_id.begin(), size, id.begin());
    record.misc |= misc_bit::mmap_build_id;
    record.body.add(static_cast<uint32_t>(size), id, map.details->prot, map.details->flags);
  }
  record.body.name(map.filename);
  return record;
}
Draft draft(const Comm& comm) {
  return {RecordType::comm, comm.exec ? misc_bit::comm_exec : 0,
          FieldWriter{}.add(comm.thread).name(comm.comm)};
}
Draft draft(const Fork& fork) { return {RecordType::fork, 0, task_body(fork)}; }
Draft draft(const Exit& exit) { return {RecordType::exit, 0, task_body(exit)}; }
Draft draft(const Aux& aux) { return {RecordType::aux, 0, FieldWriter{}.add(aux)}; }
Draft draft(const Lost& lost) { return {RecordType::lost, 0, FieldWriter{}.add(lost)}; }
Draft draft(const ItraceStart& start) {
  return {RecordType::itrace_start, 0, FieldWriter{}.add(start.thread)};
}
Draft draft(const Switch& change) {
  return {RecordType::context_switch, change.out ? misc_bit::switch_out : 0, {}};
}
Draft draft(const auto&) { throw std::logic_error("a recording has no record of this kind"); }

}  // namespace

std::string kernel_record(const Body& body, const Origin& origin) {
  Draft record = std::visit([](const auto& kind) { return draft(kind); }, body);
  record.body.add(origin.thread, origin.time);
  if (origin.cpu) record.body.add(*origin.cpu, uint32_t{0});
  record.body.add(written_event_id);
  return record.finish();
}

std::string auxtrace_info_record(const PtInfo& info) {
  constexpr uint32_t reserved = 0;
  constexpr uint64_t has_event_trace = 0;
  return Draft{RecordType::auxtrace_info, 0,
               FieldWriter{}.add(Tracer::intel_pt, reserved, info, has_event_trace)}
      .finish();
}

std::string auxtrace_record(uint32_t queue, const Origin& origin, uint64_t offset,
                            std::string_view trace) {
  constexpr uint32_t none = UINT32_MAX;
  const uint64_t padding = -trace.size() % 8;
  FieldWriter body;
  body.add(uint64_t{trace.size() + padding}, offset, origin.time, queue);
  body.add(origin.cpu ? none : origin.thread.tid, origin.cpu.value_or(none), uint32_t{0});
  return Draft{RecordType::auxtrace, 0, body}.finish().append(trace).append(padding, '\0');
}

std::string build_id_record(std::string_view path, std::string_view id) {
  constexpr int32_t host = -1;
  std::array<char, 20> bytes{};
  const auto size = static_cast<uint32_t>(id.copy(bytes.data(), bytes.size()));
  return Draft{RecordType::header_build_id, user_mode | misc_bit::build_id_has_size,
               FieldWriter{}.add(host, bytes, size).name(path)}
      .finish();
}

std::string file_head(std::string_view attributes, uint64_t records_size,
                      const FeatureContents& features) {
  const Section ids{full_header_size, sizeof written_event_id};
  const Section events{ids.end(), attributes.size() + section_size};
  const Section records{events.end(), records_size};
  const Section unused;
  std::array<uint64_t, 4> present{};
  for (const auto& [number, content] : features) present[0] |= uint64_t{1} << number;

  FieldWriter head{std::string(file_magic)};
  head.add(uint64_t{full_header_size}, events.size, events, records, unused, present);
  head.add(written_event_id).data += attributes;
  return head.add(ids).data;
}

std::string pipe_head(std::string_view attributes, const FeatureContents& features) {
  std::string head = FieldWriter{std::string(file_magic)}.add(uint64_t{pipe_header_size}).data;
  head +=
      Draft{RecordType::header_attr, 0, FieldWriter{std::string(attributes)}.add(written_event_id)}
          .finish();
  for (const auto& [number, content] : features) {
    Draft record{RecordType::header_feature, 0, FieldWriter{}.add(uint64_t{number})};
    record.body.data.append(content).append(-content.size() % 8, '\0');
    if (header_size + record.body.data.size() <= UINT16_MAX) head += record.finish();
  }
  return head;
}

std::string Deflater::compressed_records(std::string_view records) {
  std::string packed;
  while (!records.empty()) {
    if (!context_) context_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context_) throw std::bad_alloc();
    Draft record{RecordType::compressed, 0, {std::string(UINT16_MAX - header_size, '\0')}};
    ZSTD_inBuffer in{records.data(), std::min(records.size(), compressed_piece_size), 0};
    ZSTD_outBuffer out{record.body.data.data(), record.body.data.size(), 0};
    if (const size_t left = ZSTD_compressStream2(context_.get(), &out, &in, ZSTD_e_flush)) {
      throw std::runtime_error(std::string("zstd failed: ") + ZSTD_getErrorName(left));
    }
    record.body.data.resize(out.pos);
    packed += record.finish();
    records.remove_prefix(in.size);
    total_in_ += in.size;
    total_out_ += out.pos;
  }
  return packed;
}

std::string Deflater::feature() const {
  constexpr uint32_t version = 0;
  constexpr uint32_t zstd = 1;
  const auto ratio = static_cast<uint32_t>(total_in_ / std::max<uint64_t>(total_out_, 1));
  return FieldWriter{}
      .add(version, zstd, uint32_t{ZSTD_CLEVEL_DEFAULT}, ratio, unpacking_buffer_size)
      .data;
}

std::string file_tail(Section records, const FeatureContents& features) {
  FieldWriter tail;
  Section last{records.end(), features.size() * section_size};  // At first, the table itself.
  for (const auto& [number, content] : features) {
    last = {last.end(), content.size()};
    tail.add(last);
  }
  for (const auto& [number, content] : features) tail.data += content;
  return tail.data;
}

}  // namespace iptng::perf
