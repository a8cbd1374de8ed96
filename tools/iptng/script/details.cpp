#include "iptng/script/details.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "iptng/script/line.hpp"

namespace iptng::tools::script {
namespace {

int is_set(uint32_t bits, uint32_t bit) { return (bits & bit) != 0 ? 1 : 0; }

// The payload as text, if it is nothing but that.
std::string as_text(uint64_t payload) {
  std::string text;
  for (; payload != 0; payload >>= 8) text += static_cast<char>(payload & 0xff);
  const bool printable = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  return printable ? text : "";
}

std::string frequency(uint32_t ratio, const BusClock& clock) {
  std::string text =
      fmt::format(" cbr: {:2} freq: {:4} MHz ", ratio, (ratio * clock.kilohertz + 500) / 1000);
  if (clock.nominal_ratio == 0) return text;
  return text + fmt::format("({:3}%) ", (1000 * ratio / clock.nominal_ratio + 5) / 10);
}

std::string control_flow_event(const iptng_state& state) {
  constexpr std::array<std::string_view, 11> types = {"0",      "INTR",        "IRET",    "SMI",
                                                      "RSM",    "SIPI",        "INIT",    "VMENTRY",
                                                      "VMEXIT", "VMEXIT_INTR", "SHUTDOWN"};
  constexpr std::array<std::string_view, 3> data_types = {"PFA", "VMXQ", "VMXR"};

  const auto type = static_cast<size_t>(state.cfe.type);
  std::string text =
      fmt::format(" cfe: {} IP: {} vector: {}",
                  type < types.size() ? std::string(types[type]) : std::to_string(type),
                  is_set(state.flags, iptng_flag_fup_ip), state.cfe.vector);
  for (const pt_packet_evd& data : std::span(state.evd, state.evd_count)) {
    const auto kind = static_cast<size_t>(data.type);
    text += kind < data_types.size() ? fmt::format(" {}: ", data_types[kind])
                                     : fmt::format(" EVD_{}: ", kind);
    text += c_hex(data.payload);
  }
  return text;
}

}  // namespace

std::string details(iptng_state_type type, const iptng_state& state, const BusClock& clock) {
  const int has_ip = is_set(state.flags, iptng_flag_fup_ip);
  switch (type) {
    case iptng_state_psb_evt: return fmt::format(" psb offs: {}", c_hex(state.psb_offset));
    case iptng_state_cbr_chg: return frequency(state.cbr, clock);
    case iptng_state_ptw:
      return fmt::format(" IP: {} payload: {} {} ", has_ip, c_hex(state.ptw.payload),
                         as_text(state.ptw.payload));
    case iptng_state_mwait_op:
      return fmt::format(" hints: {} extensions: {} ", c_hex(state.mwait.hints & 0xff),
                         c_hex(state.mwait.ext & 3));
    case iptng_state_pwr_entry:
      return fmt::format(" hw: {} cstate: {} sub-cstate: {} ", +state.pwre.hw, state.pwre.state,
                         state.pwre.sub_state);
    case iptng_state_ex_stop: return fmt::format(" IP: {} ", has_ip);
    case iptng_state_pwr_exit: {
      const pt_packet_pwrx& wake = state.pwrx;
      const unsigned reason = wake.interrupt + 4U * wake.store + 8U * wake.autonomous;
      return fmt::format(" deepest cstate: {} last cstate: {} wake reason: {} ", wake.deepest,
                         wake.last, c_hex(reason));
    }
    case iptng_state_evt: return control_flow_event(state);
    case iptng_state_iflag_chg:
      return fmt::format(" IFLAG: {}->{} {} branch", is_set(state.flags, iptng_flag_iflag),
                         is_set(state.flags, iptng_flag_to_iflag),
                         is_set(state.types, iptng_state_branch) != 0 ? "via" : "non");
    default: return {};
  }
}

}  // namespace iptng::tools::script
