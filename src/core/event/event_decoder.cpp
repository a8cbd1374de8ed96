// The packets outside a header. Rules marked as quirks look unintended in libipt, but callers can
// observe them.
#include "event/event_decoder.hpp"

#include <utility>

#include "event/lookahead.hpp"
#include "packet/parse.hpp"

namespace iptng {
namespace {

constexpr auto no_fields = [](pt_event&) {};

// How a kind of CFE becomes an event.
struct CfeRule {
  pt_event_type type;
  bool asynchronous;  // Without a FUP of its own, it shares that of the branch it causes.
};

std::optional<CfeRule> rule_for(const pt_packet_cfe& cfe) {
  switch (raw_value(cfe.type)) {
    case pt_cfe_intr: return {{ptev_interrupt, true}};
    case pt_cfe_iret: return {{ptev_iret, false}};
    case pt_cfe_smi: return {{ptev_smi, true}};
    case pt_cfe_rsm: return {{ptev_rsm, true}};
    case pt_cfe_sipi: return {{ptev_sipi, true}};
    case pt_cfe_init: return {{ptev_init, true}};
    case pt_cfe_vmentry: return {{ptev_vmentry, false}};
    case pt_cfe_vmexit:
    case pt_cfe_vmexit_intr: return {{ptev_vmexit, true}};
    case pt_cfe_shutdown: return {{ptev_shutdown, false}};
    case pt_cfe_uintr: return {{ptev_uintr, true}};
    case pt_cfe_uiret: return {{ptev_uiret, false}};
    case pt_cfe_swintr: return {{ptev_swintr, true}};
    case pt_cfe_syscall: return {{ptev_syscall, false}};
    default: return std::nullopt;
  }
}

void copy_vector(pt_event& event, const pt_packet_cfe& cfe) {
  auto& variant = event.variant;
  switch (cfe.type) {
    case pt_cfe_intr: variant.interrupt.vector = cfe.vector; break;
    case pt_cfe_sipi: variant.sipi.vector = cfe.vector; break;
    case pt_cfe_uintr: variant.uintr.vector = cfe.vector; break;
    case pt_cfe_swintr: variant.swintr.vector = cfe.vector; break;
    case pt_cfe_vmexit_intr:
      variant.vmexit.vector = cfe.vector;
      variant.vmexit.has_vector = 1;
      break;
    default: break;
  }
}

std::optional<Awaits> own_fup_if(bool has_fup) {
  return has_fup ? std::optional(Awaits::own_fup) : std::nullopt;
}

bool takes_target(const Waiting& entry) {
  return entry.awaits == Awaits::target || entry.awaits == Awaits::any_ip;
}

}  // namespace

int EventDecoder::next() {
  quick_end_ = nullptr;
  while (!has_ready_events()) {
    if (error_ != 0) return error_;
    if (const int status = decode_packet(); status < 0) return status;
  }
  current_ = taken_++;
  if (has_ready_events()) return 0;
  if (last_is_at_once_) cursor_ = position_;
  if (options_.fast_path && tracing_ && waiting_.empty() && error_ == 0) {
    quick_end_ = roomy_end(*config_);
  }
  return 0;
}

// Moves the cursor to the next packet and reads it.
int EventDecoder::read_packet(pt_packet& packet) {
  const Position at = position_ = skip_pads(position_, config_->end);
  if (at >= roomy_end(*config_) || first_bytes[*at].size == 0) return read_rare_packet(packet);
  first_bytes[*at].parse(at, packet);
  cursor_ = at;
  position_ = at + packet.size;
  return packet.size;
}

int EventDecoder::read_rare_packet(pt_packet& packet) {
  // The unknown-opcode callback can answer 0 to have repaired bytes read again, but not for ever.
  constexpr int patience = 64;
  for (int attempt = 0; attempt < patience; ++attempt) {
    cursor_ = position_ = next_packet_start(*config_, position_);
    const int size = parse_packet(*config_, position_, packet);
    if (size == 0) continue;
    if (size < 0 || packet.type != ppt_invalid) return size;
    if (overflowed_) return error_ = -pte_nosync;  // Quirk.
    passed_corrupt_tma_ = true;
    return size;
  }
  return -pte_bad_opc;
}

// A packet that is refused ends decoding, but only after the events that it has released.
int EventDecoder::decode_packet() {
  taken_ = ready_count_ = 0;
  last_is_at_once_ = false;
  pt_packet packet;
  if (const int size = read_packet(packet); size < 0) return size;
  error_ = dispatch(packet);
  if (error_ != 0 && packet.type == ppt_ovf) return std::exchange(error_, -pte_nosync);
  return 0;
}

int EventDecoder::dispatch(const pt_packet& packet) {
  const auto& in = packet.payload;
  switch (packet.type) {
    case ppt_tnt_8:
    case ppt_tnt_64: return on_tnt(in.tnt);
    case ppt_fup: return on_fup(last_ip_.update(in.ip));
    case ppt_tip: return on_tip(in.ip);
    case ppt_tip_pge: return on_tip_pge(last_ip_.update(in.ip));
    case ppt_tip_pgd: return on_tip_pgd(last_ip_.update(in.ip));
    case ppt_mode:
      return in.mode.leaf == pt_mol_exec ? on_mode_exec(in.mode.bits.exec)
                                         : on_mode_tsx(in.mode.bits.tsx);
    case ppt_psb: return read_header();
    case ppt_ovf: return on_overflow();
    case ppt_pip: return on_pip(in.pip);
    case ppt_vmcs: return on_vmcs(in.vmcs.base);
    case ppt_exstop: return on_exstop(in.exstop.ip);
    case ppt_pwrx: return on_pwrx(in.pwrx);
    case ppt_cfe: return on_cfe(in.cfe);
    case ppt_evd: return on_evd(in.evd);
    case ppt_trig: return on_trig(in.trig);
    case ppt_stop: deliver_at_once(ptev_stop); return 0;
    case ppt_mnt: deliver_at_once(ptev_mnt).variant.mnt.payload = in.mnt.payload; return 0;
    case ppt_cbr:
      if (const int status = timing_.apply(packet); status < 0) return status;
      deliver_at_once(ptev_cbr).variant.cbr.ratio = in.cbr.ratio;
      return 0;
    case ppt_ptw:
      return wait_or_deliver(ptev_ptwrite, own_fup_if(in.ptw.ip), [&](pt_event& event) {
        event.variant.ptwrite.size = static_cast<uint8_t>(pt_ptw_size(in.ptw.plc));
        event.variant.ptwrite.payload = in.ptw.payload;
      });
    case ppt_mwait:
      return wait(ptev_mwait, Awaits::exstop, [&](pt_event& event) {
        event.variant.mwait.hints = in.mwait.hints;
        event.variant.mwait.ext = in.mwait.ext;
      });
    case ppt_pwre:
      return wait(ptev_pwre, Awaits::pwrx, [&](pt_event& event) {
        event.variant.pwre.state = in.pwre.state;
        event.variant.pwre.sub_state = in.pwre.sub_state;
        event.variant.pwre.hw = in.pwre.hw;
        stamp(event, time());
      });
    default: return timing_.apply(packet);
  }
}

pt_event& EventDecoder::deliver(pt_event_type type) {
  pt_event& event = reset(ready_[ready_count_++], type);
  stamp(event, time());
  return event;
}

pt_event& EventDecoder::deliver_at_once(pt_event_type type) {
  last_is_at_once_ = true;
  return deliver(type);
}

// An event gets the present time, except that a PWRE or an overflow keeps the time when it began.
pt_event& EventDecoder::deliver(const pt_event& event) {
  pt_event& copy = ready_[ready_count_++];
  std::memcpy(&copy, &event, sizeof copy);
  if (event.type != ptev_pwre && event.type != ptev_overflow) stamp(copy, time());
  return copy;
}

template <class Fill>
int EventDecoder::wait(pt_event_type type, Awaits awaits, Fill fill) {
  Waiting* const entry = waiting_.add(type, awaits);
  if (entry == nullptr) return -pte_nomem;
  fill(entry->event);
  return 0;
}

// With nothing to wait for, the event goes without an address.
template <class Fill>
int EventDecoder::wait_or_deliver(pt_event_type type, std::optional<Awaits> awaits, Fill fill) {
  if (awaits) return wait(type, *awaits, fill);
  pt_event& event = deliver_at_once(type);
  fill(event);
  event.ip_suppressed = 1;
  return 0;
}

int EventDecoder::wait_blank(Awaits awaits) {
  Waiting* const entry = waiting_.add(ptev_iflags, awaits);
  if (entry == nullptr) return -pte_nomem;
  entry->blank = true;
  return 0;
}

// Delivers the events that wait for a packet which has no address to give them.
void EventDecoder::release(Awaits awaits) {
  while (Waiting* const entry = waiting_.find(awaits)) {
    set_address(deliver(entry->event), std::nullopt);
    waiting_.erase(entry);
  }
}

int EventDecoder::release_at_target(const Address& address, int error_for_branch) {
  for (Waiting* entry = waiting_.begin(); entry != waiting_.end();) {
    if (!takes_target(*entry)) {
      ++entry;
      continue;
    }
    if (entry->event.type == ptev_async_branch) return error_for_branch;
    if (!entry->blank) set_address(deliver(entry->event), address);
    entry = waiting_.erase(entry);
  }
  return 0;
}

int EventDecoder::on_tnt(const pt_packet_tnt& tnt) {
  if (!tracing_) return -pte_bad_context;
  pt_event& event = deliver_at_once(ptev_tnt);
  event.variant.tnt.bits = tnt.payload;
  event.variant.tnt.size = tnt.bit_size;
  return 0;
}

int EventDecoder::on_fup(const Address& address) {
  bool claimed = false;
  for (Waiting* entry = waiting_.begin(); entry != waiting_.end();) {
    const bool claims = entry->awaits == Awaits::own_fup || entry->awaits == Awaits::any_ip;
    if (!claims && entry->awaits != Awaits::shared_fup) {
      ++entry;
      continue;
    }
    claimed = claimed || claims;
    if (entry->event.type == ptev_overflow) tracing_ = true;
    if (!entry->blank) set_address(deliver(entry->event), address);
    entry = waiting_.erase(entry);
  }
  if (claimed) return 0;
  if (!address) return last_ip_.known() ? -pte_ip_suppressed : -pte_noip;
  return wait(ptev_async_branch, Awaits::target,
              [&](pt_event& event) { event.variant.async_branch.from = *address; });
}

int EventDecoder::on_tip(const pt_packet_ip& ip) {
  if (!tracing_) return -pte_bad_context;
  const Address address = last_ip_.update(ip);
  if (Waiting* const branch = waiting_.find(ptev_async_branch)) {
    if (branch != waiting_.begin()) return -pte_internal;  // Quirk.
    set_address(deliver(branch->event), address);
    waiting_.erase(branch);
  } else {
    set_address(deliver(ptev_tip), address);
  }
  return release_at_target(address, -pte_internal);
}

int EventDecoder::on_tip_pge(const Address& address) {
  tracing_ = true;
  set_address(deliver(ptev_enabled), address);
  return release_at_target(address, -pte_bad_context);
}

int EventDecoder::on_tip_pgd(const Address& address) {
  tracing_ = false;
  bool asynchronous = false;
  for (Waiting* entry = waiting_.begin(); entry != waiting_.end();) {
    if (!takes_target(*entry)) {
      ++entry;
      continue;
    }
    if (entry->blank || entry->event.type == ptev_iflags) return -pte_bad_context;  // Quirk.
    if (entry->event.type == ptev_async_branch) {
      pt_event& event = deliver(ptev_async_disabled);
      event.variant.async_disabled.at = entry->event.variant.async_branch.from;
      set_address(event, address);
      asynchronous = true;
    } else {
      deliver(entry->event).ip_suppressed = 1;
    }
    entry = waiting_.erase(entry);
  }
  if (!asynchronous) set_address(deliver_at_once(ptev_disabled), address);
  return 0;
}

int EventDecoder::on_mode_exec(const pt_packet_mode_exec& mode) {
  const bool new_size = !mode_ || pt_get_exec_mode(&*mode_) != pt_get_exec_mode(&mode);
  const bool new_flag = options_.iflags_events && (!mode_ || mode_->iflag != mode.iflag);
  mode_ = mode;
  if (!new_size && !new_flag) return wait_blank(Awaits::any_ip);
  if (new_size) {
    const int status = wait(ptev_exec_mode, Awaits::any_ip, [&](pt_event& event) {
      event.variant.exec_mode.mode = pt_get_exec_mode(&mode);
    });
    if (status < 0 || !new_flag) return status;
  }
  return wait(ptev_iflags, Awaits::any_ip,
              [&](pt_event& event) { event.variant.iflags.iflag = mode.iflag; });
}

int EventDecoder::on_mode_tsx(const pt_packet_mode_tsx& mode) {
  std::optional<Awaits> awaits;
  if (tracing_) awaits = mode.abrt ? Awaits::shared_fup : Awaits::own_fup;
  return wait_or_deliver(ptev_tsx, awaits, [&](pt_event& event) { describe_tsx(event, mode); });
}

int EventDecoder::on_pip(const pt_packet_pip& pip) {
  if (waiting_.find(ptev_async_branch) != nullptr) {
    return wait(ptev_async_paging, Awaits::target, [&](pt_event& event) {
      event.variant.async_paging.cr3 = pip.cr3;
      event.variant.async_paging.non_root = pip.nr;
    });
  }
  pt_event& event = deliver_at_once(ptev_paging);
  event.variant.paging.cr3 = pip.cr3;
  event.variant.paging.non_root = pip.nr;
  return 0;
}

int EventDecoder::on_vmcs(uint64_t base) {
  if (Waiting* const paging = waiting_.find(ptev_async_paging)) {
    // The virtual machine is reported before the address space inside it.
    const int status =
        wait(ptev_async_paging, Awaits::target, [&](pt_event& event) { event = paging->event; });
    if (status < 0) return status;
    const uint64_t stray_ip = paging->event.variant.async_paging.non_root;  // Quirk.
    reset(paging->event, ptev_async_vmcs).variant.async_vmcs = {.base = base, .ip = stray_ip};
    return 0;
  }
  if (waiting_.find(ptev_async_branch) != nullptr) {
    return wait(ptev_async_vmcs, Awaits::target,
                [&](pt_event& event) { event.variant.async_vmcs.base = base; });
  }
  deliver_at_once(ptev_vmcs).variant.vmcs.base = base;
  return 0;
}

int EventDecoder::on_exstop(bool has_fup) {
  if (!has_fup) {
    release(Awaits::exstop);
  } else if (Waiting* const mwait = waiting_.find(Awaits::exstop)) {
    mwait->awaits = Awaits::own_fup;
    std::rotate(mwait, mwait + 1, waiting_.end());
  }
  return wait_or_deliver(ptev_exstop, own_fup_if(has_fup), no_fields);
}

int EventDecoder::on_pwrx(const pt_packet_pwrx& pwrx) {
  release(Awaits::pwrx);
  auto& fields = deliver_at_once(ptev_pwrx).variant.pwrx;
  fields.last = pwrx.last;
  fields.deepest = pwrx.deepest;
  fields.interrupt = pwrx.interrupt;
  fields.store = pwrx.store;
  fields.autonomous = pwrx.autonomous;
  return 0;
}

int EventDecoder::on_cfe(const pt_packet_cfe& cfe) {
  const std::optional<CfeRule> rule = rule_for(cfe);
  Waiting* const data = waiting_.find(Awaits::cfe);
  if (!rule) {
    if (data != nullptr) return -pte_internal;
    return cfe.ip ? wait_blank(Awaits::own_fup) : 0;
  }
  pt_event begun;
  reset(begun, rule->type);
  if (data != nullptr) {
    if (data->event.type != rule->type) return -pte_bad_context;
    begun = data->event;
    waiting_.erase(data);
  }
  const bool has_address = address_offsets[rule->type] != 0;
  if (cfe.ip && !has_address) return -pte_bad_packet;

  std::optional<Awaits> awaits = own_fup_if(cfe.ip);
  if (!cfe.ip && tracing_ && rule->asynchronous) awaits = Awaits::shared_fup;
  return wait_or_deliver(rule->type, awaits, [&](pt_event& event) {
    event.variant = begun.variant;
    event.ip_suppressed = !has_address;
    copy_vector(event, cfe);
  });
}

int EventDecoder::on_evd(const pt_packet_evd& evd) {
  if (raw_value(evd.type) > pt_evd_vmxr) return 0;
  const pt_event_type type = evd.type == pt_evd_cr2 ? ptev_interrupt : ptev_vmexit;
  Waiting* data = waiting_.find(Awaits::cfe);
  if (data == nullptr) data = waiting_.add(type, Awaits::cfe);
  if (data == nullptr) return -pte_nomem;
  if (data->event.type != type) return -pte_bad_context;

  auto& variant = data->event.variant;
  if (evd.type == pt_evd_cr2 && !variant.interrupt.has_cr2) {
    variant.interrupt.has_cr2 = 1;
    variant.interrupt.cr2 = evd.payload;
  } else if (evd.type == pt_evd_vmxq && !variant.vmexit.has_vmxq) {
    variant.vmexit.has_vmxq = 1;
    variant.vmexit.vmxq = evd.payload;
  } else if (evd.type == pt_evd_vmxr && !variant.vmexit.has_vmxr) {
    variant.vmexit.has_vmxr = 1;
    variant.vmexit.vmxr = evd.payload;
  } else {
    return -pte_bad_context;
  }
  return 0;
}

int EventDecoder::on_trig(const pt_packet_trig& trig) {
  const auto describe = [&](pt_event& event) {
    event.variant.trig.trbv = trig.trbv;
    event.variant.trig.mult = trig.mult;
    event.variant.trig.icnt = trig.icnt;
  };
  if (trig.ip && (!trig.icntv || trig.icnt != 0)) return -pte_bad_packet;
  if (trig.ip || !trig.icntv) return wait_or_deliver(ptev_trig, own_fup_if(trig.ip), describe);
  if (trig.icnt != 0 && !tracing_) return -pte_bad_packet;
  describe(deliver_at_once(ptev_trig));
  return 0;
}

int EventDecoder::on_overflow() {
  if (!tracing_) force_out_waiting_events();
  waiting_.clear();
  if (has_ready_events()) {
    position_ = cursor_;  // Come back to the OVF when they are gone.
    return 0;
  }

  overflowed_ = true;
  last_ip_ = {};
  mode_.reset();
  timing_.overflow(options_.keep_calibration_on_overflow);
  const Time at_overflow = time();
  const Resumption resumption = resolve_overflow(*config_, position_, timing_);
  if (resumption.error_position != nullptr) cursor_ = resumption.error_position;
  if (resumption.error != 0) return resumption.error;

  position_ = resumption.position;
  tracing_ = resumption.tracing == Resumption::Tracing::on;
  if (resumption.tracing == Resumption::Tracing::on_at_fup) {
    return wait(ptev_overflow, Awaits::own_fup,
                [&](pt_event& event) { stamp(event, at_overflow); });
  }
  pt_event& event = deliver_at_once(ptev_overflow);
  if (!resumption.stamp_at_position) stamp(event, at_overflow);
  set_address(event, last_ip_.update(resumption.ip));
  if (!resumption.tsx) return 0;
  return wait(ptev_tsx, Awaits::own_fup,
              [&](pt_event& tsx) { describe_tsx(tsx, *resumption.tsx); });
}

// With tracing off, the packets that an overflow lost would have had no address for these anyway.
void EventDecoder::force_out_waiting_events() {
  for (const Waiting& entry : waiting_) {
    if (entry.blank || entry.awaits == Awaits::target || entry.awaits == Awaits::cfe) continue;
    pt_event& event = deliver(entry.event);
    if (event.type == ptev_pwre) continue;
    stamp(event, Time{});
    set_address(event, std::nullopt);
  }
}

}  // namespace iptng
