#include "record/path_encoder.hpp"

#include <cassert>

#include "packet/encoder.hpp"

namespace iptng::record {
namespace {

constexpr size_t return_stack_depth = 64;
constexpr uint8_t short_tnt_outcomes = 6;

pt_packet packet_of(pt_packet_type type) {
  pt_packet packet{};
  packet.type = type;
  return packet;
}

// User addresses have 47 bits.
pt_ip_compression compression(uint64_t ip, std::optional<uint64_t> last) {
  if (!last || (ip ^ *last) >> 32 != 0) return pt_ipc_sext_48;
  return (ip ^ *last) >> 16 != 0 ? pt_ipc_update_32 : pt_ipc_update_16;
}

}  // namespace

void PathEncoder::enable(uint64_t ip) {
  if (written_ >= next_psb_) {
    put_header(std::nullopt);
  } else {
    put_time();
  }
  put_mode();
  put_ip(ppt_tip_pge, ip);
}

void PathEncoder::leave(const Block& block, uint64_t next) {
  using enum x86::Successor;
  const x86::Instruction& branch = block.end;
  if (branch.pushes_return_address() && settings_.return_compression) {
    if (returns_.size() == return_stack_depth) returns_.pop_front();
    returns_.push_back(branch.following(block.last));
  }
  put_mtcs();
  if (!branch.needs_trace()) return;

  if (branch.successor == conditional) {
    add_outcome(next != branch.following(block.last));
  } else if (branch.successor == near_return && compresses_return_to(next)) {
    add_outcome(true);
  } else {
    add_target(next);
  }
  if (written_ >= next_psb_) put_header(next);
}

void PathEncoder::disable() {
  put_mtcs();
  put_outcomes();
  put_cyc(now_);
  put_plain(ppt_tip_pgd);
}

void PathEncoder::interrupt(uint64_t ip) {
  put_mtcs();
  put_outcomes();
  put_ip(ppt_fup, ip);
  disable();
}

// After a return to elsewhere, as with longjmp, decoders disagree on what is left of the stack.
bool PathEncoder::compresses_return_to(uint64_t ip) {
  const bool expected = !returns_.empty() && returns_.back() == ip;
  returns_.resize(expected ? returns_.size() - 1 : 0);
  return expected;
}

void PathEncoder::add_outcome(bool taken) {
  if (outcomes_.bit_size == 0) first_outcome_time_ = now_;
  outcomes_.payload = outcomes_.payload << 1 | (taken ? 1 : 0);
  if (++outcomes_.bit_size == short_tnt_outcomes) put_outcomes();
}

void PathEncoder::add_target(uint64_t ip) {
  put_outcomes();
  put_cyc(now_);
  put_ip(ppt_tip, ip);
}

void PathEncoder::put_outcomes() {
  if (outcomes_.bit_size == 0) return;
  put_cyc(first_outcome_time_);
  pt_packet packet = packet_of(ppt_tnt_8);
  packet.payload.tnt = outcomes_;
  put(packet);
  outcomes_ = {};
}

// PSB+. Nothing is compressed across it.
void PathEncoder::put_header(std::optional<uint64_t> ip) {
  put_outcomes();
  // If the packet before ends in 02 82, perf starts a snapshot two bytes early, and may crash.
  if (written_ != 0) put_plain(ppt_pad);
  next_psb_ = written_ + settings_.psb_period;
  last_ip_.reset();
  returns_.clear();

  put_plain(ppt_psb);
  put_time();
  pt_packet cbr = packet_of(ppt_cbr);
  cbr.payload.cbr.ratio = virtual_clock::bus_ratio;
  put(cbr);
  if (ip) {
    put_mode();
    put_ip(ppt_fup, *ip);
  }
  put_plain(ppt_psbend);
}

void PathEncoder::put_mode() {
  pt_packet packet = packet_of(ppt_mode);
  packet.payload.mode.leaf = pt_mol_exec;
  packet.payload.mode.bits.exec.csl = 1;
  put(packet);
}

void PathEncoder::put_time() {
  using namespace virtual_clock;
  if (last_cyc_ != 0) put_cyc(now_);
  last_cyc_ = now_;
  pt_packet tsc = packet_of(ppt_tsc);
  tsc.payload.tsc.tsc = now_;
  put(tsc);
  pt_packet tma = packet_of(ppt_tma);
  tma.payload.tma = {static_cast<uint16_t>(now_ / ticks_per_crystal),
                     static_cast<uint16_t>(now_ % ticks_per_crystal)};
  put(tma);
  next_mtc_ = (now_ / ticks_per_mtc + 1) * ticks_per_mtc;
}

void PathEncoder::put_mtcs() {
  for (; next_mtc_ <= now_; next_mtc_ += virtual_clock::ticks_per_mtc) {
    put_outcomes();
    put_cyc(next_mtc_);
    pt_packet packet = packet_of(ppt_mtc);
    packet.payload.mtc.ctc = static_cast<uint8_t>(next_mtc_ / virtual_clock::ticks_per_mtc);
    put(packet);
  }
}

void PathEncoder::put_cyc(uint64_t time) {
  if (!settings_.cyc || time <= last_cyc_) return;
  pt_packet packet = packet_of(ppt_cyc);
  packet.payload.cyc.value = time - last_cyc_;
  put(packet);
  last_cyc_ = time;
}

void PathEncoder::put_ip(pt_packet_type type, uint64_t ip) {
  pt_packet packet = packet_of(type);
  packet.payload.ip = {compression(ip, last_ip_), ip};
  put(packet);
  last_ip_ = ip;
}

void PathEncoder::put_plain(pt_packet_type type) { put(packet_of(type)); }

void PathEncoder::put(const pt_packet& packet) {
  std::array<uint8_t, max_packet_size> room{};
  pt_config config{};
  config.begin = room.data();
  config.end = room.data() + room.size();
  const int size = Encoder(config).next(packet);
  assert(size > 0);
  bytes_.insert(bytes_.end(), room.begin(), room.begin() + size);
  written_ += static_cast<uint64_t>(size);
}

}  // namespace iptng::record
