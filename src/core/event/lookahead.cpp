#include "event/lookahead.hpp"

#include <initializer_list>

#include "packet/parse.hpp"

namespace iptng {
namespace {

using Tracing = Resumption::Tracing;

class PacketSet {
 public:
  constexpr PacketSet(std::initializer_list<pt_packet_type> types) {
    for (const pt_packet_type type : types) bits_ |= 1U << type;
  }
  [[nodiscard]] constexpr bool has(pt_packet_type type) const { return (bits_ >> type & 1) != 0; }

 private:
  uint32_t bits_ = 0;
};

// Reads ahead, always past PADs and timing packets.
class Search {
 public:
  // With a `timing`, the timing packets are applied to a copy of it, and can fail.
  Search(const pt_config& config, Position from, std::optional<Timing> timing = std::nullopt)
      : config_(config), end_(from), timing_(timing) {}

  // Moves to the next packet for which `pass` is false. False at an error or the end of the trace.
  template <class Pass>
  bool next(Pass pass) {
    for (;;) {
      start_ = end_;
      int status = parse_packet(config_, end_, packet_);
      if (status > 0 && timing_) status = timing_->apply(packet_);
      if (status < 0) return fail(status);
      if (packet_.type == ppt_pad || is_timing(packet_.type)) continue;
      if (!pass(packet_)) return true;
      if (end_ == start_) return fail(-pte_bad_packet);  // An unknown packet of size 0.
    }
  }

  bool next(PacketSet pass = {}) {
    return next([=](const pt_packet& packet) { return pass.has(packet.type); });
  }

  // From a PSB, moves to its header's first FUP or its end.
  bool next_in_header() {
    if (!next({ppt_mode, ppt_pip, ppt_vmcs, ppt_mnt, ppt_invalid})) return false;
    return PacketSet{ppt_fup, ppt_psbend, ppt_ovf}.has(type()) || fail(-pte_bad_context);
  }

  // After next() was false: 0 at the end of the trace, or the error.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] const pt_packet& packet() const { return packet_; }
  [[nodiscard]] pt_packet_type type() const { return packet_.type; }
  [[nodiscard]] Position start() const { return start_; }
  [[nodiscard]] Position end() const { return end_; }
  [[nodiscard]] const Timing& timing() const { return *timing_; }

 private:
  bool fail(int status) {
    error_ = status == -pte_eos ? 0 : status;
    return false;
  }

  const pt_config& config_;
  Position start_ = nullptr;
  Position end_;
  pt_packet packet_{};
  int error_ = 0;
  std::optional<Timing> timing_;
};

// A workaround gives nothing if it does not apply.
using Workaround = std::optional<Resumption>;

Workaround failure_of(const Search& search) {
  if (search.error() == 0) return std::nullopt;
  return Resumption{.position = nullptr, .error = search.error()};
}

// Whether a packet leaves open if tracing is on. The first MODE.TSX does, and is kept in `tsx`.
bool is_noncommittal(const pt_packet& packet, std::optional<pt_packet_mode_tsx>& tsx) {
  const auto& payload = packet.payload;
  switch (packet.type) {
    case ppt_mode:
      if (payload.mode.leaf == pt_mol_exec) return true;
      if (tsx) return false;
      tsx = payload.mode.bits.tsx;
      return true;
    case ppt_exstop: return !payload.exstop.ip;
    case ppt_ptw: return !payload.ptw.ip;
    case ppt_cfe: return !payload.cfe.ip;
    default:
      return PacketSet{ppt_mnt, ppt_pip, ppt_vmcs, ppt_pwre, ppt_pwrx, ppt_evd, ppt_trig}.has(
          packet.type);
  }
}

// The overflow ended with tracing on, but its FUP was lost: go on at the next address.
Workaround skd010(const pt_config& config, Position from, Timing& timing) {
  Search search(config, from, timing);
  std::optional<pt_packet_mode_tsx> tsx;
  if (!search.next([&](const pt_packet& packet) { return is_noncommittal(packet, tsx); })) {
    return failure_of(search);
  }
  Resumption result{.position = search.start(), .tracing = Tracing::on};
  switch (search.type()) {
    case ppt_tip:
      result.position = search.end();
      result.ip = search.packet().payload.ip;
      break;
    case ppt_fup:
      result.ip = search.packet().payload.ip;
      result.tsx = tsx;
      break;
    case ppt_tip_pgd: result = {.position = search.end()}; break;
    case ppt_psb: {
      Search header(config, search.end());
      if (!header.next_in_header()) return failure_of(header);
      if (header.type() != ppt_fup) return std::nullopt;
      result.ip = header.packet().payload.ip;
      break;
    }
    case ppt_psbend: return Resumption{.position = nullptr, .error = -pte_bad_context};
    default: return std::nullopt;
  }
  timing = search.timing();
  return result;
}

// Tracing went off during the overflow, yet a TIP.PGD follows: skip it.
Workaround apl11(const pt_config& config, Position from, Timing& timing) {
  Search search(config, from, timing);
  if (!search.next({ppt_mnt})) return failure_of(search);
  if (search.type() != ppt_tip_pgd) return std::nullopt;
  timing = search.timing();
  return Resumption{.position = search.end()};
}

// The overflow ended with tracing off, yet a FUP follows, which ends at `behind_fup`: skip it.
Workaround apl12(const pt_config& config, Position from, Position behind_fup, Timing& timing) {
  constexpr PacketSet settling = {ppt_tip_pge, ppt_stop,    ppt_psb,     ppt_tnt_8,
                                  ppt_tnt_64,  ppt_tip,     ppt_tip_pgd, ppt_ovf,
                                  ppt_psbend,  ppt_unknown, ppt_invalid};
  Search search(config, behind_fup);
  if (!search.next([&](const pt_packet& packet) { return !settling.has(packet.type); })) {
    return failure_of(search);
  }
  if (search.type() == ppt_psb) {
    if (!search.next_in_header()) return failure_of(search);
    if (search.type() == ppt_fup) return std::nullopt;
  } else if (search.type() != ppt_tip_pge && search.type() != ppt_stop) {
    return std::nullopt;
  }

  Search skipped(config, from, timing);
  const bool clean = skipped.next({ppt_mnt}) && skipped.type() == ppt_fup;
  timing = skipped.timing();
  if (clean) return Resumption{.position = behind_fup, .stamp_at_position = true};
  return Resumption{.position = nullptr,
                    .error = skipped.error() != 0 ? skipped.error() : -pte_internal,
                    .error_position = skipped.start()};
}

}  // namespace

int tracing_starts_after_header(const pt_config& config, Position from) {
  Search search(config, from);
  if (!search.next({ppt_psbend, ppt_pip, ppt_mode, ppt_vmcs, ppt_mnt})) return search.error();
  return search.type() == ppt_tip_pge ? 1 : 0;
}

Resumption resolve_overflow(const pt_config& config, Position from, Timing& timing) {
  const pt_errata& errata = config.errata;
  Search deciding(config, from);
  const bool found = deciding.next({ppt_mnt, ppt_unknown, ppt_invalid});

  Workaround workaround;
  if (found && deciding.type() == ppt_fup) {
    if (errata.apl12) workaround = apl12(config, from, deciding.end(), timing);
    return workaround.value_or(Resumption{.position = from, .tracing = Tracing::on_at_fup});
  }
  const bool needs_tracing =
      found &&
      PacketSet{ppt_tnt_8, ppt_tnt_64, ppt_tip, ppt_tip_pgd, ppt_psbend}.has(deciding.type());
  if (errata.skd010) workaround = skd010(config, from, timing);
  if (errata.apl11 && needs_tracing && !workaround) workaround = apl11(config, from, timing);
  return workaround.value_or(
      Resumption{.position = from, .error = needs_tracing ? -pte_bad_context : deciding.error()});
}

}  // namespace iptng
