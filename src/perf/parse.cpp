#include "perf/parse.hpp"

#include <algorithm>

namespace iptng::perf {
namespace {

constexpr uint16_t misc_cpumode = 0x7;
constexpr uint16_t cpumode_kernel = 1;
constexpr uint16_t misc_comm_exec = 0x2000;
constexpr uint16_t misc_switch_out = 0x2000;

// Reads little-endian fields in turn. Past the end they are zero, so one check serves for all.
// A braced list is evaluated from left to right, which lets a struct be read in one expression.
class Fields {
 public:
  explicit Fields(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  uint16_t u16() { return static_cast<uint16_t>(take(2)); }
  uint32_t u32() { return static_cast<uint32_t>(take(4)); }
  uint64_t u64() { return take(8); }
  Thread thread() { return {u32(), u32()}; }

  std::string_view name() {
    if (defect_ != BodyDefect::none) {
      defect_ = BodyDefect::no_room_for_name;
      return {};
    }
    const auto rest = bytes_.subspan(position_);
    const auto length = static_cast<size_t>(std::ranges::find(rest, 0) - rest.begin());
    if (length == rest.size()) defect_ = BodyDefect::unterminated_name;
    position_ += (length / 8 + 1) * 8;
    return {reinterpret_cast<const char*>(rest.data()), length};
  }

  void skip_rest() { position_ = bytes_.size(); }

  [[nodiscard]] bool has(size_t size) const { return position_ + size <= bytes_.size(); }
  [[nodiscard]] size_t position() const { return position_; }
  [[nodiscard]] BodyDefect defect() const { return defect_; }

 private:
  uint64_t take(size_t size) {
    uint64_t value = 0;
    if (has(size)) {
      for (size_t i = 0; i < size; ++i) value |= uint64_t{bytes_[position_ + i]} << 8 * i;
    } else {
      defect_ = BodyDefect::too_short;
    }
    position_ += size;
    return value;
  }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
  BodyDefect defect_ = BodyDefect::none;
};

Mmap read_mmap(const Header& header, Fields& in) {
  Mmap mmap;
  mmap.thread = in.thread();
  mmap.addr = in.u64();
  mmap.len = in.u64();
  mmap.pgoff = in.u64();
  if (header.type == RecordType::mmap2) {
    mmap.details = Mmap::Details{in.u32(), in.u32(), in.u64(), in.u64(), in.u32(), in.u32()};
  }
  mmap.filename = in.name();
  mmap.kernel = (header.misc & misc_cpumode) == cpumode_kernel;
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
    case RecordType::comm: return Comm{in.thread(), in.name(), misc(misc_comm_exec)};
    case RecordType::exit: return Exit{read_task(in)};
    case RecordType::fork: return Fork{read_task(in)};
    case RecordType::throttle:
    case RecordType::unthrottle:
      return Throttle{in.u64(), in.u64(), in.u64(), header.type == RecordType::unthrottle};
    case RecordType::aux: return Aux{in.u64(), in.u64(), in.u64()};
    case RecordType::itrace_start: return ItraceStart{in.thread()};
    case RecordType::lost_samples: return LostSamples{in.u64()};
    case RecordType::context_switch: return Switch{misc(misc_switch_out), std::nullopt};
    case RecordType::context_switch_cpu_wide: return Switch{misc(misc_switch_out), in.thread()};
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
