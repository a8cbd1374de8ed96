#include "analysis/counts/execution.hpp"

#include <algorithm>

namespace iptng::analysis::counts {
namespace {

bool is_call(const x86::Instruction& instruction) {
  return instruction.iclass == ptic_call || instruction.iclass == ptic_far_call;
}

bool is_direct_jump(const x86::Instruction& instruction) {
  return instruction.iclass == ptic_cond_jump ||
         (instruction.iclass == ptic_jump && instruction.successor == x86::Successor::direct);
}

bool may_go_on(const x86::Instruction& instruction) {
  return instruction.successor == x86::Successor::following ||
         instruction.successor == x86::Successor::conditional || is_call(instruction);
}

void subtract(uint64_t& from, uint64_t amount) { from -= std::min(from, amount); }

}  // namespace

Execution::Execution(Code& code, uint64_t start, uint64_t end)
    : call_sites_(code.counts().call_sites) {
  const auto jumps = code.counts().jumps.between({start, 0}, {end, 0});
  arcs_ = Tally<Edge>({jumps.begin(), jumps.end()});
  expand_blocks(code, start, end);
  complete_arcs(code.counts().calls.between(start, end));
}

// Blocks ascend, so each can overlap only the last few instructions that are known.
void Execution::expand_blocks(Code& code, uint64_t start, uint64_t end) {
  size_t first = 0;
  for (const auto& [block, count] : code.counts().blocks.between({start}, {end})) {
    while (first != instructions_.size() && instructions_[first].offset < block.first) ++first;
    size_t index = first;
    uint64_t offset = block.first;
    for (uint64_t left = block.instructions; left != 0; --left) {
      while (index != instructions_.size() && instructions_[index].offset < offset) ++index;
      if (index == instructions_.size() || instructions_[index].offset != offset) {
        instructions_.insert(instructions_.begin() + static_cast<ptrdiff_t>(index),
                             {offset, 0, code.decode(offset, block.mode)});
      }
      Instruction& instruction = instructions_[index];
      if (instruction.decoded.size == 0) {
        instruction.count += left * count;
        break;
      }
      instruction.count += count;
      offset += instruction.decoded.size;
    }
  }
}

void Execution::complete_arcs(std::span<const Tally<uint64_t>::Entry> calls) {
  struct Unexplained {
    uint64_t arrivals;
    uint64_t departures;
  };
  std::vector<Unexplained> unexplained;
  unexplained.reserve(instructions_.size() + 1);
  for (const Instruction& each : instructions_) unexplained.push_back({each.count, each.count});
  unexplained.push_back({0, 0});  // For all that did not run.
  const auto at = [&](uint64_t offset) -> Unexplained& {
    const Instruction* const found = find(offset);
    return found != nullptr ? unexplained[static_cast<size_t>(found - instructions_.data())]
                            : unexplained.back();
  };

  for (const auto& [target, count] : calls) subtract(at(target).arrivals, count);
  for (const auto& [arc, count] : arcs_) {
    subtract(at(arc.from).departures, count);
    subtract(at(arc.to).arrivals, count);
  }

  std::vector<Tally<Edge>::Entry> made_up;
  const auto make_up = [&](uint64_t from, uint64_t to) {
    uint64_t& departures = at(from).departures;
    uint64_t& arrivals = at(to).arrivals;
    const uint64_t count = std::min(departures, arrivals);
    if (count == 0) return;
    made_up.push_back({{from, to}, count});
    departures -= count;
    arrivals -= count;
  };
  // Instructions that have no choice come first.
  for (const bool conditional : {false, true}) {
    for (const auto& [offset, count, decoded] : instructions_) {
      if (decoded.size == 0 || (decoded.iclass == ptic_cond_jump) != conditional) continue;
      if (may_go_on(decoded)) make_up(offset, decoded.following(offset));
      if (is_direct_jump(decoded)) make_up(offset, decoded.target(offset));
    }
  }
  arcs_.add(Tally(std::move(made_up)));
}

std::span<const Execution::Instruction> Execution::between(uint64_t start, uint64_t end) const {
  const auto first = std::ranges::lower_bound(instructions_, start, {}, &Instruction::offset);
  return {first,
          std::ranges::lower_bound(first, instructions_.end(), end, {}, &Instruction::offset)};
}

const Execution::Instruction* Execution::find(uint64_t offset) const {
  const auto found = std::ranges::lower_bound(instructions_, offset, {}, &Instruction::offset);
  return found != instructions_.end() && found->offset == offset ? &*found : nullptr;
}

uint64_t Execution::arc(uint64_t from, uint64_t to) const { return arcs_[{from, to}]; }

std::vector<std::pair<uint64_t, uint64_t>> Execution::targets_of(const Instruction& branch) const {
  const auto& [offset, count, decoded] = branch;
  if (decoded.successor == x86::Successor::direct) return {{decoded.target(offset), count}};
  if (decoded.successor == x86::Successor::conditional) {
    const uint64_t taken = decoded.displacement != 0 ? arc(offset, decoded.target(offset)) : 0;
    if (taken != 0) return {{decoded.target(offset), taken}};
  }
  std::vector<std::pair<uint64_t, uint64_t>> targets;
  if (decoded.successor != x86::Successor::indirect || decoded.is_far_transfer()) return targets;
  for (const auto& [edge, times] :
       (is_call(decoded) ? call_sites_ : arcs_).between({offset, 0}, {offset + 1, 0})) {
    targets.emplace_back(edge.to, times);
  }
  return targets;
}

uint64_t Execution::entries(uint64_t start, uint64_t size) const {
  const Instruction* const first = find(start);
  if (first == nullptr) return 0;
  uint64_t count = first->count;
  for (auto each = arcs_.lower_bound({start, 0});
       each != arcs_.end() && each->first.from - start < size; ++each) {
    if (each->first.to == start) subtract(count, each->second);
  }
  return count;
}

}  // namespace iptng::analysis::counts
