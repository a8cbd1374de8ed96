#include "iptng/counts/execution.hpp"

#include <algorithm>

namespace iptng::tools::counts {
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

Execution::Execution(Code& code) : arcs_(code.counts().jumps) {
  expand_blocks(code);
  complete_arcs(code.counts().calls);
}

void Execution::expand_blocks(Code& code) {
  std::map<uint64_t, Instruction> executed;
  for (const auto& [block, count] : code.counts().blocks) {
    uint64_t offset = block.first;
    for (uint64_t left = block.instructions; left != 0; --left) {
      const auto [entry, is_new] = executed.try_emplace(offset);
      Instruction& instruction = entry->second;
      if (is_new) instruction = {offset, 0, code.decode(offset, block.mode)};
      if (instruction.decoded.size == 0) {
        instruction.count += left * count;
        break;
      }
      instruction.count += count;
      offset += instruction.decoded.size;
    }
  }
  instructions_.reserve(executed.size());
  for (const auto& [offset, instruction] : executed) instructions_.push_back(instruction);
}

void Execution::complete_arcs(const Tally<uint64_t>& calls) {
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

  const auto make_up = [&](uint64_t from, uint64_t to) {
    uint64_t& departures = at(from).departures;
    uint64_t& arrivals = at(to).arrivals;
    const uint64_t count = std::min(departures, arrivals);
    if (count == 0) return;
    arcs_[{from, to}] += count;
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

uint64_t Execution::arc(uint64_t from, uint64_t to) const {
  const auto found = arcs_.find({from, to});
  return found == arcs_.end() ? 0 : found->second;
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

}  // namespace iptng::tools::counts
