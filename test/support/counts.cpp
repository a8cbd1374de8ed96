#include "support/counts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <stdexcept>

namespace iptng::test {
namespace {

std::set<std::string> lines_of(const Counts& counts) {
  const auto name = [](const Counts::Space& space) {
    return fmt::format("[{:x} {:x}]", space[0], space[1]);
  };
  std::set<std::string> lines;
  for (const auto& [edge, count] : counts.edges) {
    const auto& [space, from, to, kind] = edge;
    lines.insert(fmt::format("edge {} {:x} {:x} kind {}: {}", name(space), from, to, kind, count));
  }
  for (const auto& [block, count] : counts.blocks) {
    const auto& [space, first, last, ninsn, mode] = block;
    lines.insert(fmt::format("block {} {:x} {:x} of {} mode {}: {}", name(space), first, last,
                             ninsn, mode, count));
  }
  for (const auto& [space, count] : counts.instructions) {
    lines.insert(fmt::format("all {}: {}", name(space), count));
  }
  for (const auto& [space, offset, error] : counts.problems) {
    lines.insert(fmt::format("at {:x} {}: {}", offset, name(space),
                             error != 0 ? pt_errstr(pt_errcode(error)) : "gap"));
  }
  return lines;
}

std::vector<uint64_t> psb_offsets(const pt_config& config) {
  std::vector<uint64_t> offsets;
  pt_packet_decoder* const decoder = pt_pkt_alloc_decoder(&config);
  while (pt_pkt_sync_forward(decoder) >= 0)
    pt_pkt_get_sync_offset(decoder, &offsets.emplace_back());
  pt_pkt_free_decoder(decoder);
  return offsets;
}

// Of a near call or jump: whether its opcode, behind any prefixes, is one with a displacement.
bool is_direct(const pt_insn& insn) {
  const uint8_t* opcode = insn.raw;
  for (; std::string_view("\xe8\xe9\xeb\xff\xa1").find(static_cast<char>(*opcode)) ==
         std::string_view::npos;
       ++opcode) {
    if (*opcode == 0xd5) ++opcode;  // REX2
  }
  return *opcode != 0xff && *opcode != 0xa1;
}

iptng_edge_kind kind_of(const pt_insn& branch, uint64_t to) {
  switch (branch.iclass) {
    case ptic_cond_jump:
      return to == branch.ip + branch.size ? iptng_edge_not_taken : iptng_edge_taken;
    case ptic_jump: return is_direct(branch) ? iptng_edge_jump : iptng_edge_indirect_jump;
    case ptic_call: return is_direct(branch) ? iptng_edge_call : iptng_edge_indirect_call;
    case ptic_return: return iptng_edge_return;
    default: return iptng_edge_far;
  }
}

class PlainTally {
 public:
  PlainTally(const pt_config& config, pt_image* image)
      : decoder_(pt_insn_alloc_decoder(&config), pt_insn_free_decoder) {
    pt_insn_set_image(decoder_.get(), image);
    const std::vector<uint64_t> psbs = psb_offsets(config);
    for (auto psb = psbs.begin(); psb != psbs.end();) {
      const int error = decode(pt_insn_sync_set(decoder_.get(), *psb));
      lose_track();
      if (error == -pte_eos) break;
      counts.problems.emplace_back(space(), offset(), error);
      psb = std::ranges::upper_bound(psbs, offset());
    }
  }

  Counts counts;

 private:
  struct Executed {
    pt_insn insn;
    Counts::Space space;
  };

  [[nodiscard]] Counts::Space space() const {
    pt_asid asid;
    pt_insn_asid(decoder_.get(), &asid, sizeof asid);
    return {asid.cr3, asid.vmcs};
  }

  [[nodiscard]] uint64_t offset() const {
    uint64_t offset = 0;
    pt_insn_get_offset(decoder_.get(), &offset);
    return offset;
  }

  int decode(int status) {
    while (status >= 0) {
      if ((status & pts_event_pending) != 0) {
        const uint64_t place = offset();
        pt_event event;
        status = pt_insn_event(decoder_.get(), &event, sizeof event);
        if (status >= 0) apply(event, place);
      } else if ((status & pts_eos) != 0) {
        return -pte_eos;
      } else {
        pt_insn insn;
        status = pt_insn_next(decoder_.get(), &insn, sizeof insn);
        if (insn.iclass != ptic_unknown) execute({insn, space()});
      }
    }
    return status;
  }

  void apply(const pt_event& event, uint64_t place) {
    if (event.type == ptev_overflow) counts.problems.emplace_back(space(), place, 0);
    if (event.type == ptev_overflow || (event.type == ptev_disabled && !event.status_update)) {
      lose_track();
    } else if (event.type == ptev_async_branch || event.type == ptev_async_disabled) {
      end_block();
      const bool is_branch = event.type == ptev_async_branch;
      const uint64_t ip =
          is_branch ? event.variant.async_branch.from : event.variant.async_disabled.at;
      if (!interrupted_) interrupted_ = {ip, space()};
    }
  }

  void execute(const Executed& now) {
    const pt_insn& insn = now.insn;
    if (branch_ && (!interrupted_ || *interrupted_ == std::pair(insn.ip, now.space))) {
      ++counts.edges[{branch_->space, branch_->insn.ip, insn.ip, kind_of(branch_->insn, insn.ip)}];
    }
    branch_.reset();
    interrupted_.reset();
    if (insn.ip != last_.insn.ip + last_.insn.size || insn.mode != last_.insn.mode ||
        now.space != last_.space) {
      end_block();
    }
    if (ninsn_++ == 0) first_ = insn.ip;
    last_ = now;
    if (insn.iclass == ptic_other || insn.iclass == ptic_ptwrite) return;
    end_block();
    branch_ = now;
  }

  void end_block() {
    if (ninsn_ == 0) return;
    ++counts.blocks[{last_.space, first_, last_.insn.ip, ninsn_, last_.insn.mode}];
    counts.instructions[last_.space] += ninsn_;
    ninsn_ = 0;
  }

  void lose_track() {
    end_block();
    branch_.reset();
  }

  std::unique_ptr<pt_insn_decoder, decltype(&pt_insn_free_decoder)> decoder_;
  Executed last_{};
  uint64_t first_ = 0;
  uint64_t ninsn_ = 0;
  std::optional<Executed> branch_;
  std::optional<std::pair<uint64_t, Counts::Space>> interrupted_;
};

}  // namespace

std::string Counts::difference(const Counts& other) const {
  if (*this == other) return "";
  const std::array lines = {lines_of(*this), lines_of(other)};
  std::string text = "the counts differ\n";
  for (size_t side = 0; side < 2; ++side) {
    int room = 8;
    for (const std::string& line : lines[side]) {
      if (!lines[1 - side].contains(line) && room-- > 0) text += "-+"[side] + line + "\n";
    }
  }
  return text;
}

Counts tally_instructions(const pt_config& config, pt_image* image) {
  return PlainTally(config, image).counts;
}

Counter::Counter(iptng_counter_params params) : counter_(nullptr, iptng_counter_free) {
  params.size = sizeof params;
  counter_.reset(iptng_counter_alloc(&params));
  check(counter_ ? 0 : -pte_invalid);
}

Counter::Counter(pt_image* image, uint32_t threads)
    : Counter({0, image, threads, 0, 0, nullptr, nullptr, nullptr}) {}

void Counter::check(int status) {
  if (status != 0) throw std::runtime_error(pt_errstr(pt_errcode(status)));
}

Counter& Counter::add(const pt_config& config, uint64_t begin, uint64_t end) {
  return add(config, {}, begin, end);
}

Counter& Counter::add(const pt_config& config, std::span<const iptng_switch> switches,
                      uint64_t begin, uint64_t end) {
  const iptng_trace_params params{sizeof params, begin, end, switches.data(), switches.size()};
  check(iptng_counter_add(get(), &config, &params));
  return *this;
}

Counter& Counter::reset() {
  check(iptng_counter_reset(get()));
  return *this;
}

Counts Counter::sum_of_parts(const pt_config& config, uint64_t parts,
                             std::span<const iptng_switch> switches) {
  const auto size = static_cast<uint64_t>(config.end - config.begin);
  Counts sum;
  for (uint64_t part = 0; part < parts; ++part) {
    const uint64_t begin = size * part / parts;
    const uint64_t end = size * (part + 1) / parts;
    if (begin != end) reset().add(config, switches, begin, end).add_to(sum);
  }
  return sum;
}

Counts Counter::counts() const {
  Counts counts;
  add_to(counts);
  return counts;
}

iptng_totals Counter::totals() const {
  iptng_totals totals;
  check(iptng_counter_totals(get(), &totals, sizeof totals));
  return totals;
}

void Counter::add_to(Counts& counts) const {
  std::vector<Counts::Space> spaces;
  for (const iptng_space& space : list(iptng_counter_spaces)) {
    spaces.push_back({space.cr3, space.vmcs});
    if (space.totals.blocks != 0) counts.instructions[spaces.back()] += space.totals.instructions;
  }
  for (const iptng_edge_count& edge : list(iptng_counter_edges)) {
    counts.edges[{spaces.at(edge.space), edge.from, edge.to, edge.kind}] += edge.count;
  }
  for (const iptng_block_count& block : list(iptng_counter_blocks)) {
    counts.blocks[{spaces.at(block.space), block.first, block.last, block.ninsn, block.mode}] +=
        block.count;
  }
  for (const iptng_problem& problem : list(iptng_counter_problems)) {
    counts.problems.emplace_back(spaces.at(problem.space), problem.offset, problem.error);
  }
}

}  // namespace iptng::test
