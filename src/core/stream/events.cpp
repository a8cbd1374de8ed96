// Packets that give no address: time, status and events.
#include <algorithm>

#include "stream/decoder.hpp"

namespace iptng::stream {

bool Decoder::on_other(const Packet& packet) {
  const auto& payload = packet.payload;
  switch (packet.type) {
    case ppt_tsc:
    case ppt_tma:
    case ppt_mtc:
    case ppt_cyc:
    case ppt_cbr: return on_timing(packet);
    case ppt_psb: return on_psb(packet);
    case ppt_ovf: return on_overflow();
    case ppt_mode: return on_mode(payload.mode);
    case ppt_unknown: return on_pebs(packet.pebs);
    case ppt_pip:
      next_context_.asid.cr3 = payload.pip.cr3;
      next_context_.guest = payload.pip.nr != 0;
      return false;
    case ppt_vmcs: next_context_.asid.vmcs = payload.vmcs.base; return false;
    case ppt_stop:
      stop_tracing();
      clock_.lose_crystal();
      return false;
    case ppt_ptw: state_.ptw = payload.ptw; return on_event(iptng_state_ptw, payload.ptw.ip);
    case ppt_exstop: return on_event(iptng_state_ex_stop, payload.exstop.ip);
    case ppt_mwait: state_.mwait = payload.mwait; return on_event(iptng_state_mwait_op, true);
    case ppt_pwre:
      state_.pwre = payload.pwre;
      state_.pwre.hw = reader_.input().begin()[-2] >> 7 != 0;  // libipt reads another bit.
      return on_event(iptng_state_pwr_entry, (pending_.types & iptng_state_mwait_op) != 0);
    case ppt_pwrx: state_.pwrx = payload.pwrx; return on_event(iptng_state_pwr_exit, false);
    case ppt_evd:
      if (event_data_count_ != event_data_.size()) event_data_[event_data_count_++] = payload.evd;
      return false;
    case ppt_cfe: return on_cfe(payload.cfe);
    case ppt_trig: return payload.trig.ip && on_event(0, true);
    default: return false;
  }
}

bool Decoder::on_timing(const Packet& packet) {
  if (clock_.update(packet, reader_)) clock_instructions_ = 0;
  if (packet.type == ppt_cbr) {
    const bool stands_alone = phase_ == Phase::read && clock_.cbr() != state_.cbr;
    return stands_alone && yield(iptng_state_cbr_chg, walker_.ip(), 0);
  }
  if (packet.type != ppt_mtc || params_.period_type != iptng_period_mtc) return false;
  if (phase_ == Phase::header || clock_.now() == 0) return false;
  if (phase_ == Phase::after_fup) {
    mtc_sampled_at_ = instructions_;
    sampled_ = true;
    return false;
  }
  if (std::exchange(mtc_sampled_at_, instructions_) == instructions_) return false;
  return yield(iptng_state_instruction, walker_.ip(), 0);
}

bool Decoder::on_mode(const pt_packet_mode& mode) {
  const bool has_fup = phase_ == Phase::read && (tracing_ || params_.branch_enable == 0);
  if (mode.leaf == pt_mol_exec) {
    const pt_exec_mode exec = pt_get_exec_mode(&mode.bits.exec);
    if (exec != ptem_unknown) next_context_.mode = exec;
    next_context_.iflag = mode.bits.exec.iflag != 0;
    return has_fup && on_event(0, true);
  }
  next_context_.in_tx = mode.bits.tsx.intx != 0;
  if (!has_fup || !tracing_) return false;
  pending_.aborts = mode.bits.tsx.abrt != 0;
  return on_event(iptng_state_transaction, true);
}

bool Decoder::on_cfe(const pt_packet_cfe& cfe) {
  state_.cfe = cfe;
  state_.evd = event_data_.data();
  state_.evd_count = static_cast<uint32_t>(std::exchange(event_data_count_, 0));
  if (cfe.ip) return on_event(iptng_state_evt, true);

  // Without a FUP of its own, it shares that of the interrupt which it describes.
  Packet next;
  if (PacketReader::Lookahead(reader_).next_but_status(next) != Read::packet ||
      next.type != ppt_fup) {
    return on_event(iptng_state_evt, false);
  }
  pending_.types |= iptng_state_evt;
  return false;
}

bool Decoder::on_pebs(const PebsPacket& packet) {
  using Kind = PebsPacket::Kind;
  if (packet.kind == Kind::item) {
    pebs_.mask[pebs_block_] |= 1U << packet.number;
    pebs_.value[pebs_block_][packet.number] = packet.value;
    return false;
  }
  if (!std::exchange(pebs_open_, packet.kind == Kind::begin)) std::ranges::fill(pebs_.mask, 0);
  if (packet.kind == Kind::begin) {
    pebs_block_ = packet.number;
    pebs_.is_32_bit = packet.flag ? 1 : 0;
    return false;
  }
  state_.pebs = &pebs_;
  return on_event(iptng_state_blk_items, packet.flag);
}

bool Decoder::on_overflow() {
  tracing_ = pebs_open_ = false;
  overflowed_ = true;
  context_.in_tx = next_context_.in_tx = false;
  clock_instructions_ = event_data_count_ = 0;
  return fail(iptng_error_overflow);
}

bool Decoder::on_event(uint32_t type, bool has_fup) {
  if (!has_fup) return yield(type, walker_.ip(), 0);
  pending_.types |= type;
  pending_.lone_fup = !pending_.aborts;
  return false;
}

// The walker is at the address of a FUP that no TIP follows.
bool Decoder::yield_pending() {
  const Pending pending = std::exchange(pending_, {});
  if ((pending.types & iptng_state_transaction) != 0) context_.in_tx = next_context_.in_tx;
  if (pending.types == 0 && !sampled_ && next_context_.iflag == context_.iflag) {
    apply_context();
    return false;
  }
  return arrive(pending.types, walker_.ip(), std::nullopt, iptng_flag_fup_ip);
}

}  // namespace iptng::stream
