#include "pttc/packets.hpp"

#include <intel-pt.h>

#include <array>
#include <charconv>
#include <map>
#include <optional>

#include "common/trace.hpp"
#include "packet/wire.hpp"
#include "pttc/directive.hpp"
#include "pttc/mistake.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {
namespace {

using Payload = decltype(pt_packet::payload);

pt_packet_tnt outcomes(Arguments& in, int most) {
  uint64_t bits = 0;
  int count = 0;
  for (const char c : lower(in.rest())) {
    if (c == '.' || blanks.find(c) != std::string_view::npos) continue;
    if (c != 't' && c != 'n') throw Mistake{reason::bad_character, "an outcome is 't' or 'n'"};
    if (++count > most)
      throw Mistake{reason::library, "this packet holds {} outcomes at most", most};
    bits = bits << 1 | (c == 't' ? 1 : 0);
  }
  if (count == 0) throw Mistake{reason::no_arguments, "a TNT needs at least one outcome"};
  return {static_cast<uint8_t>(count), bits};
}

pt_packet_ip address(Arguments& in, const Labels& labels) {
  const uint64_t ipc = in.number("IP compression");
  if (ipc > pt_ipc_update_48 && ipc != pt_ipc_full) {
    throw Mistake{reason::bad_ipc, "the IP compression is 0 to 4, or 6, not {}", ipc};
  }
  if (!in.accept(":") || in.empty()) throw Mistake{reason::no_ip, "expected ':' and the address"};

  const auto compression = static_cast<pt_ip_compression>(ipc);
  if (!in.accept("%")) return {compression, in.number("address")};
  const std::string_view name = in.token();
  const Label label = labels.find(name);
  if (label.kind != Label::Kind::code) {
    throw Mistake{reason::no_label, "'{}' is not a code label", name};
  }
  return {compression, label.value};
}

// Packets count sleep states from C1, so C0 is 15.
uint8_t sleep_state(std::string_view digits) {
  unsigned state = 0;
  const char* const end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, state);
  if (parsed.ec != std::errc{} || parsed.ptr != end || state > 14) {
    throw Mistake{reason::bad_state, "a state is 0 to 14, not '{}'", digits};
  }
  return (state - 1) & 15;
}

struct CState {
  uint8_t state;
  std::optional<uint8_t> sub_state;
};

// `c6` or `c6.1`.
CState c_state(Arguments& in) {
  std::string_view text = in.token();
  if (!skip(text, "c") && !skip(text, "C")) {
    throw Mistake{reason::bad_state, "expected a state such as c6, not '{}'", text};
  }
  const uint8_t state = sleep_state(take(text, text.find('.')));
  if (!skip(text, ".")) return {state, {}};
  return {state, sleep_state(text)};
}

uint8_t core_state(Arguments& in) {
  const CState parsed = c_state(in);
  if (parsed.sub_state) throw Mistake{reason::sub_state, "pwrx takes no sub-state"};
  return parsed.state;
}

Payload nothing(Arguments&) { return {}; }
Payload tnt_8(Arguments& in) { return {.tnt = outcomes(in, 6)}; }
Payload tnt_64(Arguments& in) { return {.tnt = outcomes(in, 47)}; }
Payload vmcs(Arguments& in) { return {.vmcs = {in.number("base")}}; }
Payload tsc(Arguments& in) { return {.tsc = {in.number("time")}}; }
Payload cbr(Arguments& in) { return {.cbr = {in.number<uint8_t>("ratio")}}; }
Payload mtc(Arguments& in) { return {.mtc = {in.number<uint8_t>("CTC")}}; }
Payload cyc(Arguments& in) { return {.cyc = {in.number("cycle count")}}; }
Payload mnt(Arguments& in) { return {.mnt = {in.number("payload")}}; }
Payload exstop(Arguments& in) { return {.exstop = {in.option("ip")}}; }

Payload mode_exec(Arguments& in) {
  const std::string size = in.keyword({"16bit", "32bit", "64bit"});
  return {.mode = {pt_mol_exec, {.exec = {size == "64bit", size == "32bit", in.option("if")}}}};
}

Payload mode_tsx(Arguments& in) {
  const std::string state = in.keyword({"begin", "abort", "commit"});
  return {.mode = {pt_mol_tsx, {.tsx = {state == "begin", state == "abort"}}}};
}

Payload pip(Arguments& in) {
  const uint64_t cr3 = in.number("CR3");
  return {.pip = {cr3, in.option("nr")}};
}

Payload tma(Arguments& in) {
  const auto ctc = in.number<uint16_t>("CTC");
  return {.tma = {ctc, in.next("fast counter").number<uint16_t>("fast counter", 9)}};
}

Payload mwait(Arguments& in) {
  const auto hints = in.number<uint32_t>("hint");
  return {.mwait = {hints, in.next("extension").number<uint32_t>("extension")}};
}

Payload pwre(Arguments& in) {
  const CState parsed = c_state(in);
  return {.pwre = {parsed.state, parsed.sub_state.value_or(sleep_state("0")), in.option("hw")}};
}

Payload pwrx(Arguments& in) {
  const std::string cause = in.keyword({"int", "st", "hw"});
  const uint8_t last = core_state(in.colon("last state"));
  const uint8_t deepest = core_state(in.next("deepest state"));
  return {.pwrx = {last, deepest, cause == "int", cause == "st", cause == "hw"}};
}

Payload ptw(Arguments& in) {
  const auto size = in.number<uint8_t>("size");
  if (size > 1) throw Mistake{reason::library, "the size is 0 for four bytes or 1 for eight"};
  const uint64_t payload = in.colon("payload").number("payload");
  return {.ptw = {payload, size, in.option("ip")}};
}

Payload cfe(Arguments& in) {
  constexpr std::array<uint8_t, 5> with_vector{pt_cfe_intr, pt_cfe_sipi, pt_cfe_vmexit_intr,
                                               pt_cfe_uintr, pt_cfe_swintr};
  Payload out{.cfe = {}};
  const auto type = in.number<uint8_t>("type");
  set_raw_value(out.cfe.type, type);
  if (in.accept(":")) {
    out.cfe.vector = in.number<uint8_t>("vector");
  } else if (std::ranges::count(with_vector, type) != 0) {
    throw Mistake{reason::syntax, "type {} needs ':' and a vector", type};
  }
  out.cfe.ip = in.option("ip");
  return out;
}

Payload evd(Arguments& in) {
  Payload out{.evd = {}};
  set_raw_value(out.evd.type, in.number<uint8_t>("type"));
  out.evd.payload = in.colon("payload").number("payload");
  return out;
}

Payload trig(Arguments& in) {
  pt_packet_trig out{};
  out.trbv = in.number<uint8_t>("trigger vector");
  while (in.accept(",")) {
    const std::string option = in.keyword({"ip", "mult", "icnt"});
    if (option == "ip") out.ip = 1;
    if (option == "mult") out.mult = 1;
    if (option == "icnt") {
      out.icntv = 1;
      out.icnt = in.colon("instruction count").number<uint16_t>("instruction count");
    }
  }
  return {.trig = out};
}

struct Form {
  pt_packet_type type;
  Payload (*read)(Arguments&);
};

pt_packet packet_for(std::string_view name, Arguments& in, const Labels& labels) {
  static const std::map<std::string_view, pt_packet_type> with_address{
      {"fup", ppt_fup}, {"tip", ppt_tip}, {"tip.pge", ppt_tip_pge}, {"tip.pgd", ppt_tip_pgd}};
  static const std::map<std::string_view, Form> others{
      {"psb", {ppt_psb, nothing}},
      {"psbend", {ppt_psbend, nothing}},
      {"pad", {ppt_pad, nothing}},
      {"ovf", {ppt_ovf, nothing}},
      {"stop", {ppt_stop, nothing}},
      {"tnt", {ppt_tnt_8, tnt_8}},
      {"tnt64", {ppt_tnt_64, tnt_64}},
      {"mode.exec", {ppt_mode, mode_exec}},
      {"mode.tsx", {ppt_mode, mode_tsx}},
      {"pip", {ppt_pip, pip}},
      {"vmcs", {ppt_vmcs, vmcs}},
      {"tsc", {ppt_tsc, tsc}},
      {"cbr", {ppt_cbr, cbr}},
      {"tma", {ppt_tma, tma}},
      {"mtc", {ppt_mtc, mtc}},
      {"cyc", {ppt_cyc, cyc}},
      {"mnt", {ppt_mnt, mnt}},
      {"exstop", {ppt_exstop, exstop}},
      {"mwait", {ppt_mwait, mwait}},
      {"pwre", {ppt_pwre, pwre}},
      {"pwrx", {ppt_pwrx, pwrx}},
      {"ptw", {ppt_ptw, ptw}},
      {"cfe", {ppt_cfe, cfe}},
      {"evd", {ppt_evd, evd}},
      {"trig", {ppt_trig, trig}},
  };

  if (const auto found = with_address.find(name); found != with_address.end()) {
    return {found->second, 0, {.ip = address(in, labels)}};
  }
  if (const auto found = others.find(name); found != others.end()) {
    return {found->second.type, 0, found->second.read(in)};
  }
  throw Mistake{reason::unknown_directive, "there is no packet '{}'", name};
}

}  // namespace

void append_packet(std::string& trace, std::string_view name, Arguments& arguments,
                   const Labels& labels) {
  if (append_raw(trace, name, arguments)) return;
  const pt_packet packet = packet_for(name, arguments, labels);

  std::array<uint8_t, max_packet_size> buffer{};
  pt_config config;
  pt_config_init(&config);
  config.begin = buffer.data();
  config.end = buffer.data() + buffer.size();
  const tools::Owned<pt_encoder, pt_free_encoder> encoder{pt_alloc_encoder(&config)};
  const int size = pt_enc_next(encoder.get(), &packet);
  if (size < 0) throw Mistake{reason::library, "{}", tools::error_text(size)};
  trace.append(buffer.begin(), buffer.begin() + size);
}

}  // namespace iptng::pttc
