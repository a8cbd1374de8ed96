#pragma once

#include <intel-pt.h>

#include <optional>
#include <string_view>

#include "support/scratch.hpp"

namespace iptng::test {

// Nothing stands for a suppressed address.
using Ip = std::optional<uint64_t>;

// A configuration for `bytes`, which may be empty.
pt_config config_for(const Bytes& bytes);

// Writes a trace, packet by packet. Addresses are not compressed.
class Trace {
 public:
  Trace() = default;
  explicit Trace(Bytes bytes) : bytes_(std::move(bytes)) {}

  Trace& packet(const pt_packet& packet);
  Trace& raw(std::string_view hex_bytes);
  Trace& drop_last(size_t count);

  // A whole header: 64-bit code, with tracing on if there is an address.
  Trace& header(Ip ip) { return (ip ? psb().mode().fup(ip) : psb().mode()).psbend(); }

  Trace& pad() { return bare(ppt_pad); }
  Trace& psb() { return bare(ppt_psb); }
  Trace& psbend() { return bare(ppt_psbend); }
  Trace& ovf() { return bare(ppt_ovf); }
  Trace& stop() { return bare(ppt_stop); }

  // Oldest first: 't' is taken, 'n' is not. More than six make a TNT-64.
  Trace& tnt(std::string_view outcomes);
  Trace& tip(Ip ip) { return with_ip(ppt_tip, ip); }
  Trace& pge(Ip ip) { return with_ip(ppt_tip_pge, ip); }
  Trace& pgd(Ip ip = {}) { return with_ip(ppt_tip_pgd, ip); }
  Trace& fup(Ip ip) { return with_ip(ppt_fup, ip); }

  Trace& mode(pt_exec_mode mode = ptem_64bit, bool iflag = false);
  Trace& tsx(bool inside, bool aborted = false);
  Trace& pip(uint64_t cr3, bool guest = false) { return with(ppt_pip, {.pip = {cr3, guest}}); }
  Trace& vmcs(uint64_t base) { return with(ppt_vmcs, {.vmcs = {base}}); }

  Trace& tsc(uint64_t value) { return with(ppt_tsc, {.tsc = {value}}); }
  Trace& tma(uint16_t ctc, uint16_t fc) { return with(ppt_tma, {.tma = {ctc, fc}}); }
  Trace& mtc(uint8_t ctc) { return with(ppt_mtc, {.mtc = {ctc}}); }
  Trace& cyc(uint64_t cycles) { return with(ppt_cyc, {.cyc = {cycles}}); }
  Trace& cbr(uint8_t ratio) { return with(ppt_cbr, {.cbr = {ratio}}); }

  Trace& mnt(uint64_t payload) { return with(ppt_mnt, {.mnt = {payload}}); }
  Trace& ptw(uint64_t payload, bool ip = false) { return with(ppt_ptw, {.ptw = {payload, 1, ip}}); }
  Trace& exstop(bool ip = false) { return with(ppt_exstop, {.exstop = {ip}}); }
  Trace& mwait() { return with(ppt_mwait, {.mwait = {0x20, 1}}); }
  Trace& pwre() { return with(ppt_pwre, {.pwre = {2, 0, false}}); }
  Trace& pwrx() { return with(ppt_pwrx, {.pwrx = {1, 2, true, false, false}}); }
  Trace& cfe(pt_cfe_type type, bool ip = false, uint8_t vector = 0) {
    return with(ppt_cfe, {.cfe = {type, vector, ip}});
  }
  Trace& evd(pt_evd_type type, uint64_t payload) { return with(ppt_evd, {.evd = {type, payload}}); }
  Trace& trig(std::optional<uint16_t> count, bool ip = false) {
    return with(ppt_trig, {.trig = {1, count.value_or(0), ip, count.has_value(), false}});
  }

  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  [[nodiscard]] pt_config config() const { return config_for(bytes_); }

 private:
  Trace& with(pt_packet_type type, decltype(pt_packet::payload) payload) {
    return packet({type, 0, payload});
  }
  Trace& bare(pt_packet_type type) { return with(type, {}); }
  Trace& with_ip(pt_packet_type type, Ip ip) {
    return with(type, {.ip = {ip ? pt_ipc_full : pt_ipc_suppressed, ip.value_or(0)}});
  }

  Bytes bytes_;
};

}  // namespace iptng::test
