#include "recording/contents.hpp"

namespace iptng::recording {

bool Contents::add(const Header& header, ByteSpan body, std::optional<uint64_t> position) {
  if (on_kernel_record && header.type < RecordType::header_attr) {
    on_kernel_record(header, body);
    return true;
  }
  Fields in(body);
  switch (header.type) {
    case RecordType::sample: return add_sample(header, body, position);
    case RecordType::header_attr: return add_attributes(body);
    case RecordType::header_build_id: return features.read_build_id(header, body);
    case RecordType::id_index: return add_places(in);
    case RecordType::header_feature: {
      const uint64_t number = in.u64();
      return features.read(number, in.rest(), events);
    }
    case RecordType::auxtrace_info: auxtrace_info.assign(body.begin(), body.end()); return true;
    case RecordType::aux_output_hw_id: add_counter(header, body); return true;
    case RecordType::event_update: update_event(in); return true;
    case RecordType::finished_round: sideband.finish_round(); return true;
    default: return !Sideband::keeps(header.type) || add_sideband(header, body);
  }
}

bool Contents::add_attributes(ByteSpan body) {
  constexpr size_t first_size = 64;  // Of the first perf_event_attr, which has 0 for its size.
  Fields in(body);
  in.u32();
  const size_t size = std::max<size_t>(in.u32(), first_size);
  if (size > body.size()) return false;
  events.add(body.first(size), body.subspan(size));
  return true;
}

bool Contents::add_places(Fields in) {
  const auto narrow = [&] { return static_cast<int32_t>(in.u64()); };
  for (uint64_t count = in.u64(); count != 0 && in.ok(); --count) {
    max_event_ids.check(places_.size() + 1);
    const uint64_t id = in.u64();
    places_[id] = {static_cast<uint32_t>(in.u64()), narrow(), narrow()};
  }
  return in.ok();
}

bool Contents::add_sample(const Header& header, ByteSpan body, std::optional<uint64_t> position) {
  Event* const event = events.owner_of(header, body);
  if (event == nullptr) return false;
  Fields in(body);
  EventSample sample{read_sample(event->attributes, in), event, std::nullopt};
  if (!in.ok()) return false;
  const ByteSpan kept = body.first(in.position());

  const ByteSpan trace = read_sampled_trace(event->attributes, in);
  const auto place = places_.find(sample.where.identifier.value_or(sample.where.id.value_or(0)));
  if (!trace.empty() && place != places_.end()) {
    const auto offset = static_cast<uint64_t>(trace.data() - body.data());
    const auto& [idx, cpu, tid] = place->second;
    const uint64_t number =
        queues.add(idx, {.position = position ? *position + offset : bytes.add_copy(trace),
                         .size = trace.size(),
                         .reference = sample.where.time.value_or(0),
                         .tid = tid,
                         .cpu = cpu,
                         .in_sample = true});
    sample.trace = {idx, number};
  }
  ++event->samples;
  sideband.add({0, header, sample.where, sample}, kept);
  return in.ok() && (trace.empty() || sample.trace);
}

bool Contents::add_sideband(const Header& header, ByteSpan body) {
  const Entry entry = sideband.parse(header, body);
  if (entry.as<Unknown>() != nullptr) return false;
  if (const auto* aux = entry.as<Aux>()) {
    if ((aux->flags & aux_flag::partial) != 0 && !std::exchange(has_partial_trace_, true)) {
      damage.note(
          "the trace has gaps, because the processor did not trace while virtualisation was on; "
          "stop the virtual machines, or unload kvm_intel");
    }
    if (!aux->truncated()) return true;
    const auto [cpu, pid, tid] = ids_of(entry.where);
    queues.add(Loss{cpu, pid, tid, aux->offset + aux->size});
  }
  sideband.add(entry, body);
  return true;
}

void Contents::add_counter(const Header& header, ByteSpan body) {
  const uint64_t counter = Fields(body).u64();
  Event* const event = events.owner_of(header, body);
  if (event != nullptr && counter < 64) event->counters |= uint64_t{1} << counter;
}

void Contents::update_event(Fields in) {
  constexpr uint64_t update_of_name = 2;
  if (in.u64() != update_of_name) return;
  if (Event* const event = events.with_id(in.u64())) event->rename(text_in(in.rest()));
}

}  // namespace iptng::recording
