// Counts of blocks, edges, errors and gaps, by address space.
#pragma once

#include <map>

#include "bulk/count_table.hpp"
#include "image/image.hpp"
#include "x86/instruction.hpp"

namespace iptng::bulk {

// What it takes, besides an address, to know which instruction is there.
struct Context {
  Asid asid;
  pt_exec_mode mode = ptem_unknown;

  auto operator<=>(const Context&) const = default;  // NOLINT(modernize-use-nullptr): its own 0
};

// Instructions that are adjacent in memory. Only the last can be a branch.
struct BasicBlock {
  uint64_t first = 0;
  uint64_t last = 0;
  uint64_t ninsn = 0;
  x86::Instruction exit{};  // The one at `last`.

  [[nodiscard]] uint64_t successor(bool taken) const {
    return taken ? exit.target(last) : exit.following(last);
  }

  [[nodiscard]] iptng_block_count row(uint32_t space, pt_exec_mode mode, uint64_t count) const {
    return {first, last, count, ninsn, space, mode};
  }

  // For the edge from its last instruction.
  [[nodiscard]] iptng_edge_count edge_row(uint32_t space, uint64_t to, uint64_t count) const {
    return {last, to, count, space, kind_of_edge(to)};
  }

  [[nodiscard]] iptng_edge_kind kind_of_edge(uint64_t to) const {
    const bool direct = exit.successor == x86::Successor::direct;
    switch (exit.iclass) {
      case ptic_cond_jump: return to == successor(false) ? iptng_edge_not_taken : iptng_edge_taken;
      case ptic_jump: return direct ? iptng_edge_jump : iptng_edge_indirect_jump;
      case ptic_call: return direct ? iptng_edge_call : iptng_edge_indirect_call;
      case ptic_return: return iptng_edge_return;
      default: return iptng_edge_far;
    }
  }
};

// Every method that adds throws std::bad_alloc.
class Tally {
 public:
  static constexpr uint64_t minus_one = UINT64_MAX;  // Counts wrap, so adding this takes one back.

  struct Space {
    Asid asid;
    uint64_t errors = 0;
    uint64_t gaps = 0;
  };

  // The index of an address space, which the rows use.
  uint32_t space(const Asid& asid) {
    if (recent_ >= spaces_.size() || spaces_[recent_].asid != asid) recent_ = find_or_add(asid);
    return recent_;
  }

  void add_block(const Context& context, const BasicBlock& block) {
    blocks_.add(block.row(space(context.asid), context.mode, 1));
  }
  void add_edge(const Asid& asid, const BasicBlock& from, uint64_t to, uint64_t count) {
    edges_.add(from.edge_row(space(asid), to, count));
  }

  // For many rows that are nearly all different: expect() them, then append() each. Making room
  // first saves page faults in a new counter.
  void expect(size_t rows) {
    blocks_.expect(rows);
    edges_.expect(rows);
  }
  void append(const iptng_block_count& row) { blocks_.append(row); }
  void append(const iptng_edge_count& row) { edges_.append(row); }

  // The same for the two edges out of a conditional branch. They go in the order of their targets,
  // which spares sorting them.
  void append_branch(const BasicBlock& from, uint32_t space, uint64_t not_taken, uint64_t taken) {
    const uint64_t behind = from.successor(false);
    const uint64_t target = from.successor(true);
    const auto append = [&](uint64_t to, uint64_t count) {
      edges_.append_if_counted(
          {from.last, to, count, space, to == behind ? iptng_edge_not_taken : iptng_edge_taken});
    };
    const bool goes_back = target < behind;
    append(std::min(target, behind), goes_back ? taken : not_taken);
    append(std::max(target, behind), goes_back ? not_taken : taken);
  }

  // Call in the order of the trace. `problem.space` is filled in.
  void add_problem(const Asid& asid, iptng_problem problem);

  // Leaves `other` empty.
  void absorb(Tally& other);
  void clear();

  // Without these, the lists are in no order, and may have several rows for a block or an edge.
  void sort();
  void sort_spaces();  // Before either of the next two.
  void sort_blocks() { blocks_.sort(); }
  void sort_edges() { edges_.sort(); }

  [[nodiscard]] std::span<const Space> spaces() const { return spaces_; }
  [[nodiscard]] std::span<const iptng_block_count> blocks() const { return blocks_.rows(); }
  [[nodiscard]] std::span<const iptng_edge_count> edges() const { return edges_.rows(); }

  // These are always in the order of the trace.
  [[nodiscard]] std::span<const iptng_problem> problems() const { return problems_; }

 private:
  uint32_t find_or_add(const Asid& asid);
  void absorb_problems(Tally& other);

  std::vector<Space> spaces_;
  std::map<Asid, uint32_t> indices_;
  uint32_t recent_ = 0;
  CountTable<iptng_block_count> blocks_;
  CountTable<iptng_edge_count> edges_;
  std::vector<iptng_problem> problems_;
};

}  // namespace iptng::bulk
