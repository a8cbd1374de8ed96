#include "recording/sideband.hpp"

#include "perf/parse.hpp"

namespace iptng::recording {
namespace {

// What is stored in front of a record's body.
struct Stored {
  Header header;
  const Event* event;
  std::optional<EventSample::Trace> trace;
};

KernelSymbol read_kernel_symbol(Fields& in) {
  constexpr uint16_t type_bpf = 1;
  constexpr uint16_t flag_unregister = 1;
  return {in.u64(), in.u32(), in.u16() == type_bpf, (in.u16() & flag_unregister) != 0, in.name()};
}

BpfEvent read_bpf_event(Fields& in) {
  constexpr uint16_t type_load = 1;
  const uint16_t type = in.u16();
  in.u16();
  return {type == type_load, in.u32()};
}

TextPoke read_text_poke(Fields& in) {
  const uint64_t address = in.u64();
  const uint16_t old_size = in.u16();
  const uint16_t new_size = in.u16();
  in.bytes(old_size);
  return {address, in.bytes(new_size)};
}

RecordedError read_recorded_error(Fields& in, Trailer& where) {
  constexpr size_t max_message_size = 64;
  RecordedError error;
  in.u32();  // Its kind, of which there is one.
  error.code = in.u32();
  where.cpu = in.u32();
  where.thread = in.thread();
  const uint32_t format = in.u32();
  error.ip = in.u64();
  if (format >= 1) where.time = in.u64();
  error.message = text_in(in.rest()).substr(0, max_message_size);
  return error;
}

// For the records that libipt-sb's sessions know too.
Entry::Content read_common(const Header& header, ByteSpan body) {
  const ParsedBody parsed = parse_body(header, body);
  if (parsed.defect != BodyDefect::none) return Unknown{};
  const auto convert = []<class Type>(const Type& content) -> Entry::Content {
    if constexpr (std::is_constructible_v<Entry::Content, Type>) return content;
    return Unknown{};
  };
  return std::visit(convert, parsed.body);
}

Entry parse_entry(const Header& header, ByteSpan body, const Event* event, Events& events) {
  Entry entry;
  entry.header = header;
  entry.body = body;
  Fields in(body);
  if (event != nullptr) {
    const Sample sample = read_sample(event->attributes, in);
    entry.where = sample.where;
    entry.content = EventSample{sample, event, std::nullopt};
  } else if (header.type == RecordType::auxtrace_error) {
    entry.content = read_recorded_error(in, entry.where);
  } else {
    entry.where = events.trailer_of(header, body);
    switch (header.type) {
      case RecordType::ksymbol: entry.content = read_kernel_symbol(in); break;
      case RecordType::bpf_event: entry.content = read_bpf_event(in); break;
      case RecordType::text_poke: entry.content = read_text_poke(in); break;
      case RecordType::namespaces:
      case RecordType::cgroup: entry.content = Remark{}; break;
      default: entry.content = read_common(header, body);
    }
  }
  if (!in.ok()) entry.content = Unknown{};
  return entry;
}

}  // namespace

std::optional<int32_t> next_thread_in(const EventSample& sample,
                                      const Features::SchedSwitch& format) {
  constexpr uint32_t tracepoint_type = 2;
  const Attributes& event = sample.event->attributes;
  if (event.type != tracepoint_type || event.config != format.id) return std::nullopt;
  Fields in(sample.raw);
  in.bytes(format.next_pid_offset);
  const int32_t tid = in.s32();
  return in.ok() ? std::optional(tid) : std::nullopt;
}

bool Sideband::keeps(RecordType type) {
  switch (type) {
    case RecordType::mmap:
    case RecordType::mmap2:
    case RecordType::lost:
    case RecordType::comm:
    case RecordType::exit:
    case RecordType::fork:
    case RecordType::aux:
    case RecordType::itrace_start:
    case RecordType::context_switch:
    case RecordType::context_switch_cpu_wide:
    case RecordType::namespaces:
    case RecordType::ksymbol:
    case RecordType::bpf_event:
    case RecordType::cgroup:
    case RecordType::text_poke:
    case RecordType::auxtrace_error: return true;
    default: return false;
  }
}

Entry Sideband::parse(const Header& header, ByteSpan body) const {
  return parse_entry(header, body, nullptr, events_);
}

void Sideband::add(const Entry& entry, ByteSpan body) {
  const uint64_t time = entry.where.time.value_or(0);
  const bool is_timed = time != 0 && time != UINT64_MAX && entry.as<RecordedError>() == nullptr;
  if (is_timed) latest_ = std::max(latest_, time);

  Stored stored{entry.header, nullptr, std::nullopt};
  if (const auto* sample = entry.as<EventSample>()) {
    stored.event = sample->event;
    stored.trace = sample->trace;
  }
  records_.add(is_timed ? time : complete_, bytes_of(stored), body);
}

Sideband::Cursor::Cursor(const Sideband& sideband)
    : events_(sideband.events_), items_(sideband.records_), left_(sideband.count_) {}

const Entry* Sideband::Cursor::next() {
  const auto item = left_ != 0 ? items_.next() : std::nullopt;
  if (!item) return nullptr;
  --left_;
  const auto stored = value_in<Stored>(item->bytes);
  entry_ = parse_entry(stored.header, item->bytes.subspan(sizeof stored), stored.event, events_);
  entry_.due = item->key;
  if (auto* const sample = std::get_if<EventSample>(&entry_.content)) sample->trace = stored.trace;
  return &entry_;
}

}  // namespace iptng::recording
