#include "perf/parse.hpp"

namespace iptng::perf {
namespace {

Mmap read_mmap(const Header& header, Fields& in) {
  Mmap mmap;
  mmap.thread = in.thread();
  mmap.addr = in.u64();
  mmap.len = in.u64();
  mmap.pgoff = in.u64();
  if (header.type == RecordType::mmap2) {
    if ((header.misc & misc_bit::mmap_build_id) != 0) {
      Fields id = in;  // It takes the place of the device and inode.
      mmap.build_id = id.bytes(std::min<size_t>(id.u32() & 0xff, max_build_id_size));
    }
    mmap.details = Mmap::Details{in.u32(), in.u32(), in.u64(), in.u64(), in.u32(), in.u32()};
  }
  mmap.filename = in.name();
  mmap.kernel = header.cpu_mode() == CpuMode::kernel;
  return mmap;
}

Task read_task(Fields& in) {
  Task task;
  task.thread.pid = in.u32();
  task.parent.pid = in.u32();
  task.thread.tid = in.u32();
  task.parent.tid = in.u32();
  task.time = in.u64();
  return task;
}

Body read_body(const Header& header, Fields& in) {
  const auto misc = [&](uint16_t flag) { return (header.misc & flag) != 0; };
  switch (header.type) {
    case RecordType::mmap:
    case RecordType::mmap2: return read_mmap(header, in);
    case RecordType::lost: return Lost{in.u64(), in.u64()};
    case RecordType::comm: return Comm{in.thread(), in.name(), misc(misc_bit::comm_exec)};
    case RecordType::exit: return Exit{read_task(in)};
    case RecordType::fork: return Fork{read_task(in)};
    case RecordType::throttle:
    case RecordType::unthrottle:
      return Throttle{in.u64(), in.u64(), in.u64(), header.type == RecordType::unthrottle};
    case RecordType::aux: return Aux{in.u64(), in.u64(), in.u64()};
    case RecordType::itrace_start: return ItraceStart{in.thread()};
    case RecordType::lost_samples: return LostSamples{in.u64()};
    case RecordType::context_switch: return Switch{misc(misc_bit::switch_out), std::nullopt};
    case RecordType::context_switch_cpu_wide:
      return Switch{misc(misc_bit::switch_out), in.thread()};
    default: in.skip_rest(); return Unknown{};
  }
}

}  // namespace

std::optional<Header> parse_header(std::span<const uint8_t> bytes) {
  Fields in(bytes);
  if (!in.has(header_size)) return std::nullopt;
  return Header{RecordType{in.u32()}, in.u16(), in.u16()};
}

ParsedBody parse_body(const Header& header, std::span<const uint8_t> bytes) {
  Fields in(bytes);
  return {read_body(header, in), in.position(), in.defect()};
}

Trailer parse_trailer(uint64_t sample_type, std::span<const uint8_t> bytes) {
  Fields in(bytes);
  const auto present = [&](uint64_t field) { return (sample_type & field) != 0 && in.has(8); };
  Trailer trailer;
  if (present(sample::tid)) trailer.thread = in.thread();
  if (present(sample::time)) trailer.time = in.u64();
  if (present(sample::id)) trailer.id = in.u64();
  if (present(sample::stream_id)) trailer.stream_id = in.u64();
  if (present(sample::cpu)) trailer.cpu = static_cast<uint32_t>(in.u64());  // The rest is reserved.
  if (present(sample::identifier)) trailer.identifier = in.u64();
  return trailer;
}

std::optional<uint64_t> parse_identifier(std::span<const uint8_t> bytes) {
  if (bytes.size() < sizeof(uint64_t)) return std::nullopt;
  return Fields(bytes.last(sizeof(uint64_t))).u64();
}

}  // namespace iptng::perf
