#include "perf/events.hpp"

#include <bit>

#include "perf/failure.hpp"
#include "perf/parse.hpp"

namespace iptng::perf {
namespace {

constexpr size_t word_size = sizeof(uint64_t);

size_t count_of(uint64_t bits) { return static_cast<size_t>(std::popcount(bits)); }

Attributes read_attributes(ByteSpan bytes) {
  const auto at = [&](size_t offset) { return Fields(bytes.subspan(offset)); };
  const auto flag = [&](int bit) { return (at(40).u64() >> bit & 1) != 0; };
  const uint64_t sample_type = at(24).u64();
  return {.type = at(0).u32(),
          .config = at(8).u64(),
          .period = at(16).u64(),
          .sample_type = sample_type,
          .read_format = at(32).u64(),
          .branch_sample_type = at(72).u64(),
          .user_registers = at(80).u64(),
          .interrupt_registers = at(96).u64(),
          .exclude_user = flag(4),
          .exclude_kernel = flag(5),
          .sample_id_all = flag(18),
          .samples_trace = (sample_type & sample::aux) != 0 && at(112).u32() != 0};
}

void skip_counters(uint64_t format, Fields& in) {
  constexpr uint64_t times = 0x3;
  constexpr uint64_t group = 0x8;
  constexpr uint64_t id_and_lost = 0x14;
  const uint64_t counters = (format & group) != 0 ? in.u64() : 1;
  in.bytes(count_of(format & times), word_size);
  in.bytes(counters, word_size * (1 + count_of(format & id_and_lost)));
}

void skip_branches(uint64_t type, Fields& in) {
  constexpr uint64_t hardware_index = 1 << 17;
  constexpr uint64_t counters = 1 << 19;
  const uint64_t count = in.u64();
  in.bytes(count_of(type & hardware_index), word_size);
  in.bytes(count, word_size * (3 + count_of(type & counters)));
}

void skip_registers(uint64_t mask, Fields& in) {
  if (const uint64_t abi = in.u64(); abi != 0) in.bytes(count_of(mask), word_size);
}

std::optional<Trailer> trailer_at_end(uint64_t sample_type, ByteSpan body) {
  const size_t size = trailer_size(sample_type);
  if (size > body.size()) return std::nullopt;
  return parse_trailer(sample_type, body.last(size));
}

}  // namespace

Event::Event(uint32_t event_index, ByteSpan attribute_bytes)
    : iptng_perf_event{}, index(event_index) {
  std::copy_n(attribute_bytes.begin(), std::min(attribute_bytes.size(), bytes_.size()),
              bytes_.begin());
  attributes = read_attributes(bytes_);
  name = "";
  attr = bytes_.data();
  sample_type = attributes.sample_type;
}

void Event::rename(std::string_view new_name) {
  name_ = new_name;
  name = name_.c_str();
}

Sample read_sample(const Attributes& attributes, Fields& in) {
  const auto has = [&](uint64_t field) { return (attributes.sample_type & field) != 0; };
  Sample result;
  if (has(sample::identifier)) result.where.identifier = in.u64();
  if (has(sample::ip)) result.ip = in.u64();
  if (has(sample::tid)) result.where.thread = in.thread();
  if (has(sample::time)) result.where.time = in.u64();
  if (has(sample::addr)) result.addr = in.u64();
  if (has(sample::id)) result.where.id = in.u64();
  if (has(sample::stream_id)) result.where.stream_id = in.u64();
  if (has(sample::cpu)) result.where.cpu = static_cast<uint32_t>(in.u64());
  result.period = has(sample::period) ? in.u64() : attributes.period;
  if (has(sample::read)) skip_counters(attributes.read_format, in);
  if (has(sample::callchain)) result.callchain = in.bytes(in.u64(), word_size);
  if (has(sample::raw)) result.raw = in.bytes(in.u32());
  return result;
}

ByteSpan read_sampled_trace(const Attributes& attributes, Fields& in) {
  const uint64_t type = attributes.sample_type;
  if ((type & sample::aux) == 0) return {};
  if ((type & sample::branch_stack) != 0) skip_branches(attributes.branch_sample_type, in);
  if ((type & sample::regs_user) != 0) skip_registers(attributes.user_registers, in);
  if ((type & sample::stack_user) != 0 && !in.bytes(in.u64()).empty()) in.u64();
  if ((type & (sample::weight | sample::weight_struct)) != 0) in.u64();
  in.bytes(count_of(type & (sample::data_src | sample::transaction)), word_size);
  if ((type & sample::regs_intr) != 0) skip_registers(attributes.interrupt_registers, in);
  in.bytes(count_of(type & (sample::phys_addr | sample::cgroup | sample::data_page_size |
                            sample::code_page_size)),
           word_size);
  return in.bytes(in.u64());
}

void Events::add(ByteSpan attributes, ByteSpan ids) {
  max_events.check(events_.size() + 1);
  max_event_ids.check(by_id_.size() + ids.size() / word_size);
  Event& event = events_.emplace_back(static_cast<uint32_t>(events_.size()), attributes);
  for (Fields in(ids); in.has(word_size);) by_id_[in.u64()] = &event;
}

Event* Events::with_id(uint64_t id) {
  if (events_.empty()) return nullptr;
  if (events_.size() == 1 || id == 0) return &events_.front();
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : nullptr;
}

// All events have their id in the same place, so the first one's layout finds it.
Event* Events::owner_of(const Header& header, ByteSpan body) {
  if (events_.size() <= 1) return with_id(0);
  const uint64_t type = events_.front().sample_type;
  if (header.type != RecordType::sample) {
    if ((type & sample::identifier) != 0) return with_id(parse_identifier(body).value_or(0));
    return with_id(trailer_at_end(type, body).value_or(Trailer{}).id.value_or(0));
  }
  Fields in(body);
  if ((type & sample::identifier) != 0) return with_id(in.u64());
  in.bytes(count_of(type & (sample::ip | sample::tid | sample::time | sample::addr)), word_size);
  return with_id((type & sample::id) != 0 ? in.u64() : 0);
}

Trailer Events::trailer_of(const Header& header, ByteSpan body) {
  if (events_.empty() || !events_.front().attributes.sample_id_all) return {};
  const Event* const owner = owner_of(header, body);
  const uint64_t type = (owner != nullptr ? *owner : events_.front()).sample_type;
  return trailer_at_end(type, body).value_or(Trailer{});
}

}  // namespace iptng::perf
