#include "bulk/sprinter.hpp"

#include "packet/parse.hpp"

namespace iptng::bulk {
namespace {

// What a first byte says to the hot loop, so that it can take a TNT or a TIP without a branch.
struct Row {
  uint64_t keep = UINT64_MAX;  // Bits of the last address that stay.
  uint64_t payload = 0;
  uint64_t sign = 0;
  int8_t has_address = 0;  // All ones, or 0.
  uint8_t code = 0;
  uint8_t size = 0;  // 0 for any other packet.
};

constexpr auto rows = [] {
  std::array<Row, 256> all{};
  for (unsigned first = 0; first < all.size(); ++first) {
    const auto byte = static_cast<uint8_t>(first);
    const int size = ip_payload_size[first >> 5];
    if (is_short_tnt(byte)) {
      all[first] = {.code = byte, .size = 1};
    } else if ((first & opcode::ip_mask) == opcode::tip && size > 0) {
      const uint64_t payload = low_bits(8 * static_cast<unsigned>(size));
      const bool extends = first >> 5 == pt_ipc_sext_48;
      all[first] = {.keep = extends ? 0 : ~payload,
                    .payload = payload,
                    .sign = extends ? uint64_t{1} << 47 : 0,
                    .has_address = -1,
                    .code = code::tip,
                    .size = static_cast<uint8_t>(size + 1)};
    }
  }
  return all;
}();

}  // namespace

[[gnu::always_inline]] inline void Sprinter::State::take(Transition& transition, Memo::View& memo) {
  memo.count(transition);
  const uint64_t* const pushes = memo.pushes + transition.first_push;
  std::memcpy(top, pushes, Memo::push_padding * sizeof *top);
  if (transition.push_count > Memo::push_padding) [[unlikely]] {
    for (size_t i = Memo::push_padding; i < transition.push_count; ++i) top[i] = pushes[i];
  }
  high = std::max(high, top + transition.peak);
  top += transition.push_count;
  key = transition.next;
  if (!transition.idle) last = {transition.key, transition.address};
}

// One stretch between taking over and handing back.
class Sprinter::Lap {
 public:
  Lap(Sprinter& sprinter, const Job& job, const Bounds& bounds, const Flow& flow, uint32_t context)
      : sprinter_(sprinter),
        graph_(sprinter.graph_),
        state_(sprinter.state_),
        job_(job),
        bounds_(bounds),
        bookmark_(flow.pause()),
        context_{flow.asid(), flow.mode()},
        context_id_(context) {
    if (bookmark_.mode != context_.mode) bookmark_.mode = ptem_unknown;
  }

  Handover run() {
    if (take_outcomes()) {
      do {
        race();
      } while (code_of(state_.key) != 0 ? take_return() : take_packet());
      if (code_of(state_.key) != 0) {
        const unsigned marked = code_of(state_.key) / 2U;
        bookmark_.outcomes = Outcomes(tnt_from_marked(marked + 2 * std::bit_floor(marked)));
      }
    }
    return {.bookmark = bookmark_,
            .ip = graph_[node_of(state_.key)].ip,
            .asid = context_.asid,
            .returns = sprinter_.returns()};
  }

 private:
  // The hot loop. It stops at whatever it has not seen before, and calls nothing.
  void race() {
    State state = state_;
    Memo::View memo = sprinter_.memo_.view();
    Position at = bookmark_.position;
    uint64_t last_ip = bookmark_.last_ip.address();
    const Position end = roomy_end(job_.config);
    const uint64_t* const stack_end = sprinter_.stack_.data() + stack_size;
    while (state.top < stack_end) {
      if (code_of(state.key) != 0) {
        if (!state.can_return()) break;
        Transition* const known =
            memo.slot_for(node_of(state.key), code_of(state.key), state.top[-1]);
        if (known->key == 0) break;
        --state.top;
        state.take(*known, memo);
        continue;
      }
      if (at >= end) break;
      const Row& row = rows[*at];
      if (row.size == 0) [[unlikely]] {
        const uint64_t bytes = load_word(at);
        if (*at == opcode::pad) {
          at += static_cast<unsigned>(std::countr_zero(bytes)) / 8;
        } else if (is_cyc(*at) && is_plain_cyc(bytes)) {
          at += 1 + (bytes >> 2 & 1);
        } else if (*at == opcode::mtc && !job_.switches.need_time()) {
          at += 2;
        } else {
          break;
        }
        continue;
      }
      const uint64_t ip =
          (last_ip & row.keep) | (((load_word(at + 1) & row.payload) ^ row.sign) - row.sign);
      Transition* const known =
          memo.slot_for(node_of(state.key), row.code, ip & static_cast<uint64_t>(row.has_address));
      if (known->key == 0) break;
      last_ip = ip;
      at += row.size;
      state.take(*known, memo);
    }
    state_ = state;
    sprinter_.memo_.view().used_end = memo.used_end;
    bookmark_.position = at;
    bookmark_.last_ip.update(pt_ipc_full, last_ip);
  }

  // Each of the rest takes one step with care. It returns false if that is not for the fast path.
  bool take(const Symbol& symbol, bool pops = false) {
    Transition* const transition = sprinter_.memo_.find_or_learn(symbol);
    if (transition == nullptr) return false;
    sprinter_.lower_stack();
    if (pops) --state_.top;
    state_.take(*transition, sprinter_.memo_.view());
    return true;
  }

  bool take_return() { return state_.can_return() && take({state_.key, state_.top[-1]}, true); }

  // Those of the bookmark, six at a time.
  bool take_outcomes() {
    for (Outcomes& outcomes = bookmark_.outcomes; !outcomes.empty();) {
      Outcomes ahead = outcomes;
      unsigned marked = 1;
      while (marked < 64 && !ahead.empty()) marked = 2 * marked + (ahead.take() ? 1 : 0);
      if (!take({state_.key + 2 * marked})) return false;
      while (code_of(state_.key) != 0 && take_return()) {
      }
      const unsigned left = code_of(state_.key) / 2U;
      for (marked /= 2; std::bit_width(marked) > std::bit_width(left); marked /= 2) outcomes.take();
      state_.key = key_of(node_of(state_.key));
      if (left != 0) return false;
    }
    return true;
  }

  bool take_packet() {
    Position behind = bookmark_.position;
    if (behind >= roomy_end(job_.config)) return false;
    pt_packet packet;
    if (const FirstByte& row = first_bytes[*behind]; row.size != 0) {
      row.parse(behind, packet);
      behind += row.size;
    } else if (parse_packet(job_.config, behind, packet) <= 0) {
      return false;
    }
    switch (packet.type) {
      case ppt_pad: break;
      case ppt_tnt_8:
        if (!take({state_.key + *bookmark_.position})) return false;
        break;
      case ppt_tnt_64:
        bookmark_.position = behind;
        bookmark_.outcomes = Outcomes(packet.payload.tnt);
        return take_outcomes();
      case ppt_tip:
        if (!take_tip(packet.payload.ip)) return false;
        break;
      case ppt_tip_pgd: return take_interlude(packet.payload.ip, behind);
      default:
        if (!take_time(packet)) return false;
    }
    bookmark_.position = behind;
    return true;
  }

  bool take_tip(const pt_packet_ip& packet) {
    LastIp last_ip = bookmark_.last_ip;
    const std::optional<uint64_t> target = last_ip.update(packet);
    if (!target || !take({state_.key + code::tip, *target})) return false;
    bookmark_.last_ip = last_ip;
    return true;
  }

  // A CBR is an event, which the next branch or disable would have to wait for.
  bool take_time(const pt_packet& packet) {
    Timing timing = bookmark_.timing;
    if (!is_timing(packet.type) || packet.type == ppt_cbr) return false;
    if (!keep_time(timing, packet, bounds_.period)) return false;
    bookmark_.timing = timing;
    return true;
  }

  bool take_interlude(const pt_packet_ip& packet, Position behind) {
    Bookmark ahead = bookmark_;
    ahead.position = behind;
    const std::optional<uint64_t> target = ahead.last_ip.update(packet);
    if (!target && job_.config.errata.skl014 && job_.config.addr_filter.config.addr_cfg != 0) {
      return false;
    }
    Asid asid = context_.asid;
    if (!Interlude(job_, bounds_, ahead, asid).skip()) return false;
    if (!take({state_.key + (target ? code::disable : code::silent_disable), target.value_or(0)})) {
      return false;
    }
    if (std::exchange(context_.asid, asid) != asid) context_id_ = graph_.context_id(context_);
    state_.key = key_of(graph_.node_at(context_id_, ahead.last_ip.address()));
    ahead.mode = bookmark_.mode;
    bookmark_ = ahead;
    return true;
  }

  Sprinter& sprinter_;
  Graph& graph_;
  State& state_;
  const Job& job_;
  const Bounds& bounds_;
  Bookmark bookmark_;
  Context context_;
  uint32_t context_id_;
};

void Sprinter::forget_if_outdated() {
  if (!graph_.is_stale() && !graph_.is_full()) return;
  memo_.flush();
  memo_.clear();
  graph_.clear();
}

void Sprinter::load_returns(const ReturnStack& returns) {
  const std::span<uint64_t> loaded =
      returns.copy_to(std::span(stack_).first<ReturnStack::capacity>());
  state_.top = loaded.data() + loaded.size();
  state_.high = loaded.data() + ReturnStack::capacity;
}

// Without return compression nothing is ever popped.
void Sprinter::lower_stack() {
  if (state_.top < stack_.data() + stack_size) return;
  state_.top = std::ranges::copy(returns(), stack_.data()).out;
  state_.high = stack_.data() + ReturnStack::capacity;
}

std::optional<int> Sprinter::run(InsnDecoder& decoder, Path& path, const Job& job,
                                 const Bounds& bounds) {
  forget_if_outdated();
  const Flow& flow = decoder.flow();
  const uint32_t context = graph_.context_id({flow.asid(), flow.mode()});
  const NodeId start = graph_.node_at(context, flow.position());
  if (graph_.built(start).is_open()) return std::nullopt;

  state_ = {.key = key_of(start)};
  load_returns(flow.returns());
  Handover handover = Lap(*this, job, bounds, flow, context).run();
  if (state_.last.key == 0) return std::nullopt;

  // The last edge has been counted, but its target may never be executed.
  path.arrive(flow.position(), flow.asid());
  const Block* const branch = memo_.last_branch(state_.last);
  if (branch != nullptr) {
    tally_.add_edge(handover.asid, *branch, handover.ip, UINT64_MAX);
    path.depart(*branch, handover.asid);
  } else {
    path.cut();
  }
  handover.after_branch = branch != nullptr;
  return decoder.resume(handover);
}

}  // namespace iptng::bulk
