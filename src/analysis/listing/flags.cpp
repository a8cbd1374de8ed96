#include "analysis/listing/flags.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>

namespace iptng::analysis::listing {
namespace {

using namespace flag;

uint32_t async_flags(const iptng_state& state) {
  if (state.to_ip == 0) return branch | async;
  const bool leaves_guest =
      (state.flags & (iptng_flag_guest | iptng_flag_to_guest)) == iptng_flag_guest;
  return branch | call | async | (leaves_guest ? vm_exit : interrupt);
}

uint32_t interrupt_flags(const iptng_state& state) {
  const bool after = (state.flags & iptng_flag_to_iflag) != 0;
  const bool changes = (state.types & iptng_state_iflag_chg) != 0;
  const bool before = changes ? (state.flags & iptng_flag_iflag) != 0 : after;
  return (before ? 0U : interrupts_off) | (before == after ? 0U : interrupts_toggled);
}

std::string letters(uint32_t flags) {
  constexpr std::string_view by_bit = "bcrosyiABExghDt";
  std::string text;
  for (size_t bit = 0; bit < by_bit.size(); ++bit) {
    if ((flags >> bit & 1) != 0) text += by_bit[bit];
  }
  return text;
}

// Empty if there is none.
std::string name(uint32_t flags) {
  constexpr std::array<std::pair<uint32_t, std::string_view>, 15> kinds = {{
      {branch | call, "call"},
      {branch | ret, "return"},
      {branch | conditional, "jcc"},
      {branch, "jmp"},
      {branch | call | interrupt, "int"},
      {branch | ret | interrupt, "iret"},
      {branch | call | flag::system, "syscall"},
      {branch | ret | flag::system, "sysret"},
      {branch | async, "async"},
      {branch | call | async | interrupt, "hw int"},
      {branch | flag::abort, "tx abrt"},
      {branch | trace_begin, "tr strt"},
      {branch | trace_end, "tr end"},
      {branch | trace_begin | trace_end, "tr strt tr end"},
      {branch | call | vm_entry, "vmentry"},
  }};
  for (const auto& [named, text] : kinds) {
    if (named == flags) return std::string(text);
  }
  for (const auto& [named, text] : kinds) {
    if ((named | trace_end) == flags) return fmt::format("tr end  {}", text);
  }
  return {};
}

constexpr uint32_t flags_of_op(size_t op) {
  switch (op) {
    case iptng_op_call: return branch | call;
    case iptng_op_ret: return branch | ret;
    case iptng_op_jcc:
    case iptng_op_loop: return branch | conditional;
    case iptng_op_jmp: return branch;
    case iptng_op_iret: return branch | ret | interrupt;
    case iptng_op_int: return branch | call | interrupt;
    case iptng_op_syscall: return branch | call | flag::system;
    case iptng_op_sysret: return branch | ret | flag::system;
    case iptng_op_vmentry: return branch | call | vm_entry;
    default: return 0;
  }
}

}  // namespace

constexpr std::array<uint16_t, 256> flags_by_op = [] {
  std::array<uint16_t, 256> table{};
  for (size_t op = 0; op < table.size(); ++op) table[op] = static_cast<uint16_t>(flags_of_op(op));
  return table;
}();

uint32_t flags_of(const iptng_state& state, bool has_event_trace) {
  uint32_t flags = 0;
  if ((state.flags & iptng_flag_abort_tx) != 0) {
    flags = branch | flag::abort;
  } else if ((state.flags & iptng_flag_async) != 0) {
    flags = async_flags(state);
  } else {
    flags = state.from_ip == 0 ? branch | trace_begin : flags_by_op[state.insn.op];
    if ((state.flags & iptng_flag_in_tx) != 0 && state.from_ip != 0) flags |= in_transaction;
  }
  if ((state.types & iptng_state_trace_begin) != 0) flags |= trace_begin;
  if ((state.types & iptng_state_trace_end) != 0) flags |= trace_end;
  return has_event_trace ? flags | interrupt_flags(state) : flags;
}

std::string flags_text(uint32_t flags) {
  const uint32_t context = flags & (in_transaction | interrupts_off | interrupts_toggled);
  std::string text = name(flags & ~context);
  if (text.empty()) return letters(flags);
  return context == 0 ? text : fmt::format("{:15}{:>6}", text, '(' + letters(context) + ')');
}

}  // namespace iptng::analysis::listing
