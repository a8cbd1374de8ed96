#include "support/text.hpp"

#include <fmt/format.h>

#include "event/event.hpp"

namespace iptng::test {
namespace {

// In the order of their enumerations.
constexpr std::string_view event_names =
    "enabled disabled async_disabled async_branch paging async_paging overflow exec_mode tsx "
    "stop vmcs async_vmcs exstop mwait pwre pwrx ptwrite tick cbr mnt tip tnt iflags interrupt "
    "iret smi rsm sipi init vmentry vmexit shutdown uintr uiret trig swintr syscall ";
constexpr std::string_view error_names =
    "ok internal invalid nosync bad_opc bad_packet bad_context eos bad_query nomem bad_config "
    "noip ip_suppressed nomap bad_insn no_time no_cbr bad_image bad_lock not_supported "
    "retstack_empty bad_retcomp bad_status_update no_enable event_ignored overflow bad_file "
    "bad_cpu ";

std::string nth_word(std::string_view words, unsigned index) {
  for (unsigned i = 0; i < index && !words.empty(); ++i) words.remove_prefix(words.find(' ') + 1);
  return words.empty() ? std::to_string(index) : std::string(words.substr(0, words.find(' ')));
}

std::string fields_of(const pt_event& event) {
  const auto& in = event.variant;
  const auto address = address_of(event);
  std::string ip = address ? fmt::format("{:x}", *address) : "-";
  switch (event.type) {
    case ptev_tnt: {
      std::string outcomes;
      for (int i = in.tnt.size; i-- != 0;) outcomes += (in.tnt.bits >> i & 1) != 0 ? 't' : 'n';
      return outcomes;
    }
    case ptev_enabled: return ip + (in.enabled.resumed && !event.status_update ? ",resumed" : "");
    case ptev_async_branch: return fmt::format("{:x},{}", in.async_branch.from, ip);
    case ptev_async_disabled: return fmt::format("{:x},{}", in.async_disabled.at, ip);
    case ptev_paging: return fmt::format("{:x}", in.paging.cr3);
    case ptev_vmcs: return fmt::format("{:x}", in.vmcs.base);
    case ptev_tick: return fmt::format("{},{:x}", ip, event.tsc);
    case ptev_interrupt:
      return in.interrupt.has_cr2 ? fmt::format("{},{:x}", ip, in.interrupt.cr2) : ip;
    case ptev_vmexit:
      return fmt::format("{},{:x},{:x},{:x}", ip, in.vmexit.vector, in.vmexit.vmxr, in.vmexit.vmxq);
    default: return address_offsets.at(event.type) != 0 ? ip : "";
  }
}

}  // namespace

std::string text_of(const pt_event& event) {
  const std::string fields = fields_of(event);
  return nth_word(event_names, event.type) + (event.status_update ? "*" : "") +
         (fields.empty() ? "" : "(" + fields + ")");
}

std::string error_text(int status) {
  return "!" + nth_word(error_names, static_cast<unsigned>(-status));
}

void append(std::string& text, const std::string& word) {
  if (!text.empty()) text += ' ';
  text += word;
}

}  // namespace iptng::test
