#include "support/simulation.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace iptng::test {
namespace {

using Kind = Program::Kind;

struct Form {
  Kind kind;
  const char* bytes;
};

constexpr std::array<Form, 16> forms = {{
    {Kind::plain, "90"},
    {Kind::plain, "48 89 c3"},
    {Kind::plain, "48 8b 44 24 08"},
    {Kind::plain, "48 b8 0102030405060708"},
    {Kind::plain, "c5 f8 77"},
    {Kind::plain, "05 ebfe ebfe"},
    {Kind::ptwrite, "f3 0f ae e0"},
    {Kind::jump, "e9 00000000"},
    {Kind::call, "e8 00000000"},
    {Kind::conditional, "0f 84 00000000"},
    {Kind::conditional, "0f 85 00000000"},
    {Kind::conditional, "0f 8c 00000000"},
    {Kind::ret, "c3"},
    {Kind::indirect_call, "ff d0"},
    {Kind::syscall, "0f 05"},
    {Kind::indirect_jump, "ff e0"},
}};

class Recorder {
 public:
  Recorder(const Program& program, std::mt19937& random, Manner manner, Hardware hardware)
      : code_(program.instructions), random_(random), manner_(manner), hardware_(hardware) {}

  Recording run(size_t steps) {
    header(!hardware_.is_one_turn);
    if (hardware_.is_one_turn) ip_packet(ppt_tip_pge, ip());
    while (out_.path.size() < steps) {
      maybe_interrupt();
      out_.path.push_back(ip());
      const Program::Instruction& insn = code_[at_];
      execute(insn);
      if (hardware_.overflows && insn.kind >= Kind::conditional && one_in(30)) overflow();
    }
    ip_packet(ppt_fup, ip());
    flush().pgd();
    return out_;
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  [[nodiscard]] uint64_t ip() const { return code_[at_].address + hardware_.bias; }
  size_t anywhere() { return random_() % code_.size(); }

  void filler() {
    if (const unsigned bits = hardware_.cyc_bits; bits != 0 && one_in(4)) {
      out_.trace.cyc(random_() >> (32 - bits + random_() % bits));
    }
    if (one_in(10)) out_.trace.mtc(++crystal_);
    if (one_in(10)) out_.trace.raw(std::string(2 * (random_() % 12), '0'));
  }

  void write_ip(pt_packet_type type, uint64_t address) {
    const uint64_t changed = address ^ last_ip_;
    pt_ip_compression form = address >> 47 == 0 && one_in(2) ? pt_ipc_sext_48 : pt_ipc_update_48;
    if (changed >> 48 != 0) form = pt_ipc_full;
    if (changed >> 32 == 0)
      form = changed >> 16 == 0 && !one_in(4) ? pt_ipc_update_16 : pt_ipc_update_32;
    if (deferred_.empty() || manner_ != Manner::for_perf) filler();
    out_.trace.packet({type, 0, {.ip = {one_in(20) ? pt_ipc_full : form, address}}});
    last_ip_ = address;
  }

  Trace& flush() {
    filler();
    if (!outcomes_.empty()) out_.trace.tnt(outcomes_);
    outcomes_.clear();
    for (const uint64_t target : deferred_) write_ip(ppt_tip, target);
    deferred_.clear();
    return out_.trace;
  }

  void ip_packet(pt_packet_type type, uint64_t address) {
    flush();
    write_ip(type, address);
  }

  void outcome(bool taken) {
    outcomes_ += taken ? 't' : 'n';
    if (outcomes_.size() == 47 || (outcomes_.size() == 6 && !one_in(8))) flush();
  }

  void header(bool is_tracing = true) {
    out_.headers.push_back({flush().bytes().size(), out_.path.size()});
    out_.trace.psb()
        .tsc(hardware_.first_tsc + out_.path.size() * hardware_.ticks_per_step)
        .tma(0, 0)
        .cbr(20)
        .mode();
    if (hardware_.is_one_turn) out_.trace.tsx(in_transaction_);
    (is_tracing ? out_.trace.fup(ip()) : out_.trace).psbend();
    last_ip_ = is_tracing ? ip() : 0;
    crystal_ = 0;
    returns_.clear();
  }

  // Comes after a branch that needs trace, since nothing tells how much further execution got.
  void overflow() {
    flush().ovf();
    at_ = anywhere();
    last_ip_ = 0;
    returns_.clear();
    ip_packet(one_in(4) ? ppt_tip_pge : ppt_fup, ip());
  }

  void stray_packets() {
    Trace& trace = flush();
    const uint64_t near =
        code_[std::min(at_ + random_() % 3, code_.size() - 1)].address + hardware_.bias;
    const bool either = one_in(2);
    switch (random_() % 12) {
      case 0: trace.ovf(); break;
      case 1: trace.cfe(static_cast<pt_cfe_type>(random_() % 16), either); break;
      case 2: trace.trig(either ? 0 : random_() % 4, either); break;
      case 3: trace.mwait().pwre().exstop(either).pwrx(); break;
      case 4: trace.mode(one_in(4) ? ptem_32bit : ptem_64bit); break;
      case 5: trace.ptw(0, either); break;
      case 6: trace.pip(0).vmcs(0); break;
      case 7: trace.tsx(false, true).fup(near).tip(ip()); return;
      case 8: trace.pgd(near).pge(ip()); return;
      case 9: trace.header({}); break;
      case 10: trace.tip({}); break;
      default: trace.cbr(9);
    }
    if (either) ip_packet(ppt_fup, near);
  }

  void maybe_interrupt() {
    const bool erratic = manner_ == Manner::erratic;
    if (erratic && one_in(60)) stray_packets();
    if (one_in(erratic ? 100 : 300)) header();
    if (one_in(300)) {
      flush();
      in_transaction_ = one_in(2);
      out_.trace.tsx(in_transaction_);
      ip_packet(ppt_fup, ip());
    }
    if (!one_in(100)) return;
    ip_packet(ppt_fup, ip());
    if (one_in(2)) {
      flush().pgd();
      ip_packet(ppt_tip_pge, ip());
    } else {
      at_ = anywhere();
      ip_packet(ppt_tip, ip());
    }
  }

  void branch_anywhere(bool may_defer) {
    at_ = anywhere();
    if (one_in(10)) {
      ip_packet(ppt_tip_pgd, 0x1234);
      ip_packet(ppt_tip_pge, ip());
    } else if (may_defer && !outcomes_.empty() && one_in(2)) {
      deferred_.push_back(ip());
    } else {
      ip_packet(ppt_tip, ip());
    }
  }

  void push_return() {
    if (returns_.size() == 64) returns_.erase(returns_.begin());
    returns_.push_back(at_ + 1);
  }

  void execute(const Program::Instruction& insn) {
    switch (insn.kind) {
      case Kind::ptwrite: flush().ptw(ip()); [[fallthrough]];
      case Kind::plain: ++at_; break;
      case Kind::call:
        if (insn.target != at_ + 1) push_return();
        [[fallthrough]];
      case Kind::jump: at_ = insn.target; break;
      case Kind::conditional: {
        const bool taken = one_in(2);
        outcome(taken);
        at_ = taken ? insn.target : at_ + 1;
        break;
      }
      case Kind::ret:
        if (returns_.empty() || !hardware_.compresses_returns) return branch_anywhere(false);
        outcome(true);
        at_ = returns_.back();
        returns_.pop_back();
        break;
      case Kind::indirect_call: push_return(); [[fallthrough]];
      case Kind::indirect_jump: branch_anywhere(true); break;
      case Kind::syscall:
        if (one_in(2)) flush().pip(uint64_t{random_() % 4} << 12);
        if (hardware_.kernel_bias != hardware_.bias) {
          std::swap(hardware_.bias, hardware_.kernel_bias);
          returns_.clear();
        }
        branch_anywhere(false);
    }
  }

  const std::vector<Program::Instruction>& code_;
  std::mt19937& random_;
  Manner manner_;
  Hardware hardware_;
  Recording out_;
  size_t at_ = 0;
  uint64_t last_ip_ = 0;
  uint8_t crystal_ = 0;
  bool in_transaction_ = false;
  std::string outcomes_;
  std::vector<uint64_t> deferred_;
  std::vector<size_t> returns_;
};

}  // namespace

Program::Program(std::mt19937& random, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const Form& form = i + 1 == count ? forms.back() : forms.at(random() % forms.size());
    const size_t forward = std::min(i + 1 + random() % 40, count - 1);
    instructions.push_back({form.kind, base + bytes.size(),
                            form.kind == Kind::conditional ? random() % count : forward});
    for (const uint8_t byte : hex(form.bytes)) bytes.push_back(byte);
  }
  for (size_t i = 0; i < count; ++i) {
    const Instruction& insn = instructions[i];
    if (insn.kind != Kind::jump && insn.kind != Kind::call && insn.kind != Kind::conditional)
      continue;
    const uint64_t following = instructions[i + 1].address;
    const auto displacement = static_cast<uint32_t>(instructions[insn.target].address - following);
    std::memcpy(&bytes[following - base - sizeof displacement], &displacement, sizeof displacement);
  }
}

Recording record(const Program& program, std::mt19937& random, size_t steps, Manner manner,
                 Hardware hardware) {
  return Recorder(program, random, manner, hardware).run(steps);
}

}  // namespace iptng::test
