// The header that follows a PSB and restates the processor's state. It is read whole before any of
// its events is delivered, because they all carry the address of a FUP that may come last.
#include <span>

#include "event/event_decoder.hpp"
#include "event/lookahead.hpp"

namespace iptng {

int EventDecoder::read_header() {
  sync_ = cursor_;
  if (!waiting_.empty()) return -pte_bad_context;
  last_ip_ = {};
  tracing_ = false;
  taken_ = ready_count_ = 1;  // The first place is for the event that says if tracing is on.

  Address address;
  for (;;) {
    pt_packet packet;
    int status = read_packet(packet);
    if (status >= 0 && (packet.type == ppt_psbend || packet.type == ppt_ovf)) {
      finish_header(address, packet.type == ppt_ovf);
      return 0;
    }
    if (status >= 0) status = on_header_packet(packet, address);
    if (status < 0) {
      taken_ = ready_count_;
      return status;
    }
  }
}

template <class Fill>
int EventDecoder::restate(pt_event_type type, Fill fill) {
  if (ready_count_ == WaitingList::capacity) return -pte_nomem;
  pt_event& event = reset(ready_[ready_count_++], type);
  event.status_update = type != ptev_mnt;
  fill(event);
  return 0;
}

int EventDecoder::on_header_packet(const pt_packet& packet, Address& address) {
  const auto& in = packet.payload;
  switch (packet.type) {
    case ppt_fup: return on_header_fup(in.ip, address);
    case ppt_mode: return on_header_mode(in.mode);
    case ppt_pip:
      return restate(ptev_async_paging, [&](pt_event& event) {
        event.variant.async_paging.cr3 = in.pip.cr3;
        event.variant.async_paging.non_root = in.pip.nr;
      });
    case ppt_vmcs:
      return restate(ptev_async_vmcs,
                     [&](pt_event& event) { event.variant.async_vmcs.base = in.vmcs.base; });
    case ppt_mnt:
      return restate(ptev_mnt,
                     [&](pt_event& event) { event.variant.mnt.payload = in.mnt.payload; });
    case ppt_cbr:
      if (const int status = timing_.apply(packet, true); status < 0) return status;
      return restate(ptev_cbr, [&](pt_event& event) { event.variant.cbr.ratio = in.cbr.ratio; });
    case ppt_invalid: return 0;
    default: return is_timing(packet.type) ? timing_.apply(packet, true) : -pte_bad_context;
  }
}

int EventDecoder::on_header_fup(const pt_packet_ip& ip, Address& address) {
  const int spurious = config_->errata.bdm70 ? tracing_starts_after_header(*config_, position_) : 0;
  if (spurious < 0) return spurious;
  tracing_ = spurious == 0 && ip.ipc != pt_ipc_suppressed;
  if (tracing_) address = last_ip_.update(ip);
  return 0;
}

int EventDecoder::on_header_mode(const pt_packet_mode& mode) {
  if (mode.leaf == pt_mol_tsx) {
    return restate(ptev_tsx, [&](pt_event& event) { describe_tsx(event, mode.bits.tsx); });
  }
  const pt_packet_mode_exec& bits = mode.bits.exec;
  const pt_exec_mode size = pt_get_exec_mode(&bits);
  if (!mode_) mode_ = bits;
  if (pt_get_exec_mode(&*mode_) != size || (options_.iflags_events && mode_->iflag != bits.iflag)) {
    return -pte_bad_status_update;
  }
  const int status =
      restate(ptev_exec_mode, [&](pt_event& event) { event.variant.exec_mode.mode = size; });
  if (status < 0 || !options_.iflags_events) return status;
  return restate(ptev_iflags, [&](pt_event& event) { event.variant.iflags.iflag = bits.iflag; });
}

void EventDecoder::finish_header(const Address& address, bool cut_by_overflow) {
  if (cut_by_overflow) position_ = cursor_;  // The OVF is then decoded like any other.
  // After an overflow, a missing FUP may just have been lost.
  if (tracing_ || !cut_by_overflow) {
    taken_ = 0;
    reset(ready_[0], tracing_ ? ptev_enabled : ptev_disabled).status_update = 1;
  }
  for (size_t i = taken_; i < ready_count_; ++i) {
    pt_event& event = ready_[i];
    stamp(event, time());
    set_address(event, event.type == ptev_disabled ? std::nullopt : address);
  }
}

void EventDecoder::skip_repeated_headers(Position limit) {
  const std::span header(sync_, cursor_ + 2);  // The cursor is on its PSBEND.
  for (Position at = nullptr;
       limit - (at = skip_pads(position_, config_->end)) >= std::ssize(header);) {
    if (!std::equal(header.begin(), header.end(), at)) return;
    position_ = at + header.size();
  }
}

}  // namespace iptng
