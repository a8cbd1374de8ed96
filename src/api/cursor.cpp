#include "api/cursor.hpp"

namespace iptng::api {
namespace {

constexpr size_t samples_at_once = 128;

// What every sample has. Its state, its message and the rest follow, if it has them.
struct Packed {
  recording::View view;
  uint64_t time;
  int32_t queue;
  int32_t cpu;
  uint8_t kind;
  bool is_repeated;
  bool is_recorded;
  uint16_t state_size;
};

// What a sample of another event has besides. Its call chain follows.
struct PackedEvent {
  const iptng_perf_event* event;
  uint64_t ip;
  uint64_t addr;
  uint64_t period;
};

// Most states have no payload, and end with their frequency.
constexpr size_t short_state_size = offsetof(iptng_state, psb_offset);
constexpr uint32_t types_without_payload =
    iptng_state_branch | iptng_state_instruction | iptng_state_trace_begin | iptng_state_trace_end;

// As the letters c and r of perf's --itrace.
uint32_t kinds_of_branch(const iptng_state& state) {
  const auto has_op = [&](replay::Interest interest) {
    const bool is_own = (state.flags & (iptng_flag_async | iptng_flag_abort_tx)) == 0;
    return is_own && state.from_ip != 0 && interest.has(static_cast<iptng_op>(state.insn.op));
  };
  const bool calls = has_op({.calls = true}) || (state.flags & iptng_flag_async) != 0 ||
                     (state.types & iptng_state_trace_end) != 0;
  const bool returns = has_op({.returns = true}) || state.from_ip == 0;
  if (!calls && !returns) return iptng_perf_jumps;
  return (calls ? uint32_t{iptng_perf_calls} : 0) | (returns ? uint32_t{iptng_perf_returns} : 0);
}

template <class Item>
void put_all(replay::Output& output, std::span<const Item> items) {
  output.put(items.size());
  output.write(items.data(), items.size_bytes());
}

template <class Items>
void take_all(std::string_view& bytes, Items& items) {
  items.resize(replay::take<size_t>(bytes));
  const size_t size = items.size() * sizeof items[0];
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(items.data()), size));
}

}  // namespace

uint32_t kinds_of(iptng_perf_sample_kind kind, const iptng_state* state) {
  if (kind == iptng_perf_event_sample) return iptng_perf_other_samples;
  if (state == nullptr || state->error != 0) return iptng_perf_errors;
  const uint32_t types = state->types;
  uint32_t kinds = (types & iptng_state_branch) != 0 ? kinds_of_branch(*state) : 0;
  if ((types & iptng_state_instruction) != 0) kinds |= iptng_perf_instructions;
  if ((types & ~types_without_payload) != 0) kinds |= iptng_perf_events;
  return kinds;
}

class Cursor::Packer final : public replay::Formatter {
 public:
  explicit Packer(uint32_t kinds) : kinds_(kinds) {}

  void on_sample(const replay::Sample& sample, replay::Output& output) override {
    if ((kinds_of(sample.kind, sample.state) & kinds_) == 0) return;
    const iptng_state* const state = sample.state;
    const size_t size = state == nullptr                               ? 0
                        : (state->types & ~types_without_payload) == 0 ? short_state_size
                                                                       : sizeof *state;
    output.put(Packed{sample.view, sample.time, sample.queue, sample.cpu,
                      static_cast<uint8_t>(sample.kind), sample.is_repeated, sample.is_recorded,
                      static_cast<uint16_t>(size)});
    output.write(state, size);
    if (size == sizeof *state) {
      const auto has = [&](uint32_t type) { return (state->types & type) != 0; };
      put_all(output, std::span(state->evd, has(iptng_state_evt) ? state->evd_count : 0));
      put_all(output, std::span(state->pebs, has(iptng_state_blk_items) ? 1 : 0));
    }
    if (const recording::EventSample* const event = sample.event) {
      output.put(PackedEvent{event->event, event->ip, event->addr, event->period});
      output.put(event->callchain.size() / sizeof(uint64_t));
      output.write(event->callchain.data(), event->callchain.size());
    } else if (sample.is_recorded) {
      put_all(output, std::span(sample.message));
    }
  }

 private:
  uint32_t kinds_;
};

Cursor::Cursor(const recording::Recording& recording, replay::Request request, uint32_t kinds,
               bool skips_plain_branches)
    : recording_(recording), request_(std::move(request)), kinds_(kinds) {
  const auto wants = [&](iptng_perf_kind kind) {
    return (kinds & kind) != 0 && !skips_plain_branches;
  };
  request_.interest = {.calls = wants(iptng_perf_calls),
                       .returns = wants(iptng_perf_returns),
                       .jumps = wants(iptng_perf_jumps),
                       .instruction_bytes = true,
                       .perfs_order = true};
}

std::span<const iptng_perf_sample* const> Cursor::read() {
  count_ = 0;
  try {
    if (!failure_) fill();
  } catch (...) {
    failure_ = std::current_exception();
  }
  if (count_ == 0 && failure_) std::rethrow_exception(failure_);
  return std::span(pointers_).first(count_);
}

void Cursor::fill() {
  if (!replay_) {
    samples_.resize(samples_at_once);
    for (const WholeSample& sample : samples_) pointers_.push_back(&sample);
    replay_.emplace(recording_, request_, [&] { return std::make_unique<Packer>(kinds_); });
  }
  while (count_ < samples_.size() && !has_ended_) {
    if (!unread_.bytes.empty()) {
      unpack(samples_[count_]);
      ++count_;
    } else if (const replay::Slice* const slice = replay_->next()) {
      unread_ = *slice;
    } else {
      has_ended_ = true;
    }
  }
}

void Cursor::unpack(WholeSample& sample) {
  std::string_view& bytes = unread_.bytes;
  const auto packed = replay::take<Packed>(bytes);
  if (std::exchange(last_view_, packed.view) != packed.view) ++generation_;
  static_cast<iptng_perf_sample&>(sample) = {};
  sample.kind = packed.kind;
  sample.queue = packed.queue;
  sample.cpu = packed.cpu;
  sample.pid = packed.view.thread->pid;
  sample.tid = packed.view.thread->tid;
  sample.repeated = packed.is_repeated ? 1 : 0;
  sample.time = packed.time;
  sample.generation = generation_;
  sample.comm = packed.view.thread->comm->c_str();
  sample.view = packed.view;

  iptng_state& state = sample.own_state;
  if (packed.state_size == short_state_size) {
    std::memcpy(&state, bytes.data(), short_state_size);
    bytes.remove_prefix(short_state_size);
  } else if (packed.state_size != 0) {
    state = replay::take<iptng_state>(bytes);
    take_all(bytes, sample.own_event_data);
    take_all(bytes, sample.own_pebs);
    state.evd = sample.own_event_data.data();
    state.pebs = sample.own_pebs.data();
  }
  if (packed.state_size != 0) sample.state = &state;
  if (!packed.is_recorded) {
    state.instructions += unread_.before.instructions;
    state.cycles += unread_.before.cycles;
  } else if (packed.kind == iptng_perf_event_sample) {
    const auto recorded = replay::take<PackedEvent>(bytes);
    sample.event = recorded.event;
    sample.ip = recorded.ip;
    sample.addr = recorded.addr;
    sample.period = recorded.period;
    take_all(bytes, sample.own_callchain);
    sample.callchain = sample.own_callchain.data();
    sample.callchain_size = sample.own_callchain.size();
  } else {
    take_all(bytes, sample.own_message);
    sample.message = sample.own_message.c_str();
  }
}

const recording::Mapping* Cursor::find_mapping(const iptng_perf_sample& sample,
                                               uint64_t address) const {
  const recording::Space& space = static_cast<const WholeSample&>(sample).view.space;
  const recording::Mapping* const mapping = recording_.timeline.find(space, address);
  if (mapping != nullptr) recording_.binaries.look_up(*mapping);
  return mapping;
}

uint64_t Cursor::progress() const {
  if (!replay_) return 0;
  const uint64_t size = replay_->plan().size();
  return has_ended_ ? size : std::min(replay_->progress(), size);
}

}  // namespace iptng::api
