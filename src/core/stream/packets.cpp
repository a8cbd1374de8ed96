// Reading up to the next packet that gives an address or needs code.
#include "stream/decoder.hpp"

namespace iptng::stream {
namespace {

constexpr uint32_t begins = iptng_state_branch | iptng_state_trace_begin;
constexpr uint32_t ends = iptng_state_branch | iptng_state_trace_end;

bool has_address_field(const Packet& packet) {
  return packet.type == ppt_tip || packet.type == ppt_tip_pge || packet.type == ppt_tip_pgd ||
         packet.type == ppt_fup;
}

bool has_full_address(const Packet& packet) {
  return packet.payload.ip.ipc == pt_ipc_sext_48 || packet.payload.ip.ipc == pt_ipc_full;
}

}  // namespace

void Decoder::stop_tracing() {
  tracing_ = false;
  sampler_.pause();
}

void Decoder::forget_position() {
  stop_tracing();
  walker_.jump(0);
  overflowed_ = pebs_open_ = false;
  pending_ = {};
  context_.in_tx = next_context_.in_tx = false;
}

bool Decoder::search() {
  forget_position();
  Packet psb;
  if (!reader_.find_psb() || reader_.next(psb) != Read::packet)
    return on_unreadable(Read::boundary);
  return on_psb(psb);
}

// After a full buffer, the driver turns tracing on again without asking for a PSB. The next one may
// be many kilobytes away.
bool Decoder::restart() {
  forget_position();
  Packet packet;
  const Read read = reader_.next(packet);
  if (read == Read::boundary) return on_unreadable(read);
  if (read != Read::packet) {
    phase_ = Phase::search;
    return false;
  }
  if (is_status(packet) || packet.type == ppt_psb) return on_other(packet);
  if (packet.type != ppt_tip_pge || !has_full_address(packet)) return false;
  last_ip_ = {};
  calls_.clear();
  idle_ = {};
  tracing_ = lacks_callers_ = true;
  return arrive(begins, 0, last_ip_.update(packet.payload.ip));
}

bool Decoder::read() {
  for (Packet packet; phase_ == Phase::read;) {
    if (const Read read = reader_.next(packet); read != Read::packet) return on_unreadable(read);
    if (packet.type == ppt_tnt_8 || packet.type == ppt_tnt_64) {
      if (!walks_code()) continue;
      outcomes_ = Outcomes(packet.payload.tnt);
      phase_ = Phase::to_tnt;
    } else if (!has_address_field(packet)) {
      if (on_other(packet)) return true;
    } else if (on_address(packet.type, last_ip_.update(packet.payload.ip))) {
      return true;
    }
  }
  return false;
}

inline bool Decoder::on_address(pt_packet_type type, Address address) {
  if (type == ppt_fup) return address && on_fup(*address);
  if (params_.branch_enable == 0) return false;
  pending_ = {};
  if (type == ppt_tip_pge) {
    tracing_ = true;
    overflowed_ = false;
    return address && arrive(begins, 0, address);
  }
  if (!walks_code()) return hop(type, address);
  goal_ = address;
  disables_ = type == ppt_tip_pgd;
  phase_ = Phase::to_tip;
  return false;
}

bool Decoder::on_fup(uint64_t address) {
  if (params_.branch_enable != 0 && std::exchange(overflowed_, false)) {
    tracing_ = true;
    return arrive(begins, 0, address);
  }
  if (walks_code() && tracing_) {
    goal_ = address;
    phase_ = Phase::to_fup;
    return false;
  }
  walker_.jump(address);
  if (params_.branch_enable != 0 && tracing_ && !pending_.lone_fup) {
    phase_ = Phase::after_fup;
    return false;
  }
  sampled_ = samples_addresses();
  return yield_pending();
}

// A TIP or TIP.PGD that no code is walked to.
bool Decoder::hop(pt_packet_type type, Address address) {
  if (type == ppt_tip_pgd) {
    stop_tracing();
    return address && arrive(ends, 0, address);
  }
  if (!address) return false;
  walker_.jump(*address);
  apply_context();
  return sample_address();
}

bool Decoder::sample_address() {
  phase_ = Phase::read;
  return samples_addresses() && yield(iptng_state_instruction, walker_.ip(), 0);
}

bool Decoder::read_after_fup() {
  Packet packet;
  if (const Read read = reader_.next(packet); read != Read::packet) return on_unreadable(read);
  if (is_status(packet) || packet.type == ppt_ovf) return on_other(packet);
  if (!has_address_field(packet) || packet.type == ppt_fup) {
    reader_.unread(packet);
    return fail(iptng_error_mismatch);
  }
  const Pending pending = std::exchange(pending_, {});
  if (pending.aborts) context_.in_tx = next_context_.in_tx = false;
  sampled_ = sampled_ || samples_addresses();
  const uint32_t types = iptng_state_branch | pending.types;
  const uint32_t flags = (pending.aborts ? iptng_flag_abort_tx : iptng_flag_async) |
                         (pending.types != 0 ? iptng_flag_fup_ip : 0);
  const Address address = last_ip_.update(packet.payload.ip);
  if (packet.type == ppt_tip_pge) {
    tracing_ = true;
    return arrive(types | begins, 0, address, flags);
  }
  if (packet.type == ppt_tip_pgd) stop_tracing();
  return arrive(packet.type == ppt_tip && address ? types : types | ends, walker_.ip(), address,
                flags);
}

// Drops what needs code, up to the next packet that says where execution is.
bool Decoder::recover() {
  Packet packet;
  if (const Read read = reader_.next(packet); read != Read::packet) return on_unreadable(read);
  if (!has_address_field(packet)) return on_other(packet);
  pending_ = {};
  if (packet.type == ppt_tip_pge || packet.type == ppt_tip) tracing_ = true;
  if (packet.type == ppt_tip_pgd) stop_tracing();
  const Address address = last_ip_.update(packet.payload.ip);
  if (!address || (wants_full_address_ && !has_full_address(packet))) return false;
  overflowed_ = false;
  const uint32_t types = packet.type == ppt_tip_pge   ? begins
                         : packet.type == ppt_tip_pgd ? ends
                                                      : uint32_t{iptng_state_branch};
  return arrive(types, 0, address);
}

bool Decoder::on_psb(const Packet& psb) {
  const uint64_t offset = reader_.offset();
  reader_.unread(psb);
  if (!scan_header()) return on_unreadable(Read::boundary);
  reader_.input().move_to(reader_.input().begin() + psb.size);
  state_.psb_offset = offset;
  last_ip_ = {};
  if (goal_ && phase_ == Phase::read && walks_code()) {
    phase_ = Phase::to_header;
  } else {
    start_header();
  }
  return false;
}

// Finds the address in the PSB+ ahead, since the code up to there comes first. False at a boundary.
bool Decoder::scan_header() {
  PacketReader::Lookahead ahead(reader_);
  Packet packet;
  Read read = ahead.next(packet);
  const auto next_is = [&](pt_packet_type type) {
    read = ahead.next_but_status(packet);
    return read == Read::packet && packet.type == type;
  };
  goal_.reset();
  if (!next_is(ppt_fup)) return read != Read::boundary;
  const Address address = LastIp().update(packet.payload.ip);
  if (!next_is(ppt_psbend) && read == Read::boundary) return false;

  // Erratum bdm70: a PSB+ just before tracing begins may have a FUP.
  const bool is_complete = read == Read::packet && packet.type == ppt_psbend;
  if (!is_complete || hops() || !next_is(ppt_tip_pge)) goal_ = address;
  return true;
}

void Decoder::start_header() {
  lost_ = phase_ == Phase::recover;
  phase_ = Phase::header;
  header_ip_ = 0;
  calls_.clear();
  lacks_callers_ = false;
}

bool Decoder::read_header() {
  Packet packet;
  if (const Read read = reader_.next(packet); read != Read::packet) return on_unreadable(read);
  if (is_status(packet) || packet.type == ppt_ovf) return on_other(packet);
  if (packet.type == ppt_fup) {
    header_ip_ = last_ip_.update(packet.payload.ip).value_or(0);
    return false;
  }
  if (packet.type != ppt_psbend) reader_.unread(packet);

  phase_ = lost_ && !goal_ ? Phase::recover : Phase::read;
  if (has_flag(iptng_stream_psb_only)) phase_ = Phase::search;
  if (goal_) {
    tracing_ = true;
    overflowed_ = false;
    walker_.jump(*goal_);
  }
  apply_context();
  sampled_ = sampled_ || (goal_ && samples_addresses());
  const bool resumes = lost_ && !sampled_;
  yield(iptng_state_psb_evt, resumes ? 0 : header_ip_, resumes ? header_ip_ : 0);
  // Its TSC packet can be a little behind the time that MTC packets have given.
  const uint64_t behind = state_.timestamp - std::min(state_.timestamp, clock_.last_tsc());
  state_.timestamp -= behind;
  state_.est_timestamp -= behind;
  return true;
}

}  // namespace iptng::stream
