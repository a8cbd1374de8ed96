// The code that one thread has decoded, keyed by binary and offset.
//
// A node goes from one instruction to the next branch, and links to the nodes that a direct branch
// leads to. It belongs to a *unit*: the bytes that one mapping shows of a file. It knows no
// address, so a thousand processes share the nodes of libc, wherever they have loaded it. No node
// or link leaves its unit. So links are followed without a check, and a new mapping or a patch
// invalidates nothing: it only makes other units.
//
// It holds at most max_nodes. Then it starts afresh, at the next entry().
#pragma once

#include <unordered_map>

#include "platform/large_pages.hpp"
#include "replay/formatter.hpp"
#include "replay/pair_table.hpp"
#include "replay/plan.hpp"
#include "replay/report.hpp"

namespace iptng::replay {

struct alignas(64) Node {
  enum class Branch : uint8_t { conditional, jump, call, ret, indirect_jump, indirect_call };

  [[nodiscard]] uint32_t start() const { return end - size; }
  [[nodiscard]] uint64_t target() const { return end + static_cast<uint64_t>(displacement); }
  [[nodiscard]] bool is_direct() const { return branch <= Branch::call; }

  std::array<Node*, 2> next;  // Not taken, and taken. Null until it is known to be in the unit.
  uint32_t end;               // In its unit.
  int32_t displacement;
  uint16_t size;
  uint16_t instructions;
  uint32_t unit;
  uint32_t next_in_bucket;  // Nodes are numbered from 1.
  uint8_t last_size;        // That of the branch.
  uint8_t op;
  Branch branch;   // A call to the next instruction pushes nothing, and so is a jump.
  bool is_wanted;  // By the consumer, whenever it is taken.

  // The parts of two Labels: that of the first instruction, and that of the last.
  struct Labels {
    [[nodiscard]] Label first() const { return {functions[0], marks[0]}; }
    [[nodiscard]] Label last() const { return {functions[1], marks[1]}; }

    std::array<const void*, 2> functions;
    std::array<uint32_t, 2> marks;
  };

  // A consumer needs one or the other.
  union {
    Labels labels;
    std::array<uint64_t, 3> counts;  // Along each of the links, and all other times.
  };
};
static_assert(sizeof(Node) == 64);

class CodeGraph {
 public:
  // A node in the present address space.
  struct Position {
    Node* node = nullptr;  // Null if the code there has to be walked.
    uint64_t base = 0;     // The address of its unit.
  };

  CodeGraph(const Plan& plan, Formatter& formatter, Statistics& statistics)
      : plan_(plan), formatter_(formatter), statistics_(statistics) {}

  // Says whose code is meant from now on.
  void look_at(const recording::View& view, pt_exec_mode mode) {
    if (view.space != view_.space || mode != mode_) forget_regions(view, mode);
    view_ = view;
  }

  // Valid until the next call.
  const recording::CodeRegion& region_at(uint64_t address) { return known_region(address).code; }

  // The nodes of earlier positions may be gone after this one.
  Position entry(uint64_t address);

  [[gnu::always_inline]] Position jump_to(uint64_t address) {
    Target& target = targets_[(address ^ address >> target_bits) % (size_t{1} << target_bits)];
    if (target.address != address || target.space != space_tags_[address >> 63]) [[unlikely]]
      target = {address, space_tags_[address >> 63], find(address)};
    return target.position;
  }

  // For a direct branch that has no link. It gets one if it stays in its unit.
  Position follow(Position from, bool taken);

  [[nodiscard]] iptng_insn last_instruction(const Node& node) const {
    iptng_insn insn{};
    insn.rel = node.displacement;
    insn.op = node.op;
    insn.branch = node.branch == Node::Branch::conditional ? iptng_branch_conditional
                  : node.is_direct()                       ? iptng_branch_unconditional
                                                           : iptng_branch_indirect;
    insn.length = node.last_size;
    if (plan_.request.interest.instruction_bytes) {
      std::copy_n(units_[node.unit].bytes + node.end - node.last_size, node.last_size, insn.raw);
    }
    return insn;
  }

  // Counts are in the nodes where that can be. These add the others.
  void count_edge(const Node& from, const Node& to, uint64_t count) {
    unlinked_edges_.at(&from, &to) += count;
  }
  void count(const ExecutedBlock& block, uint64_t count) { blocks_[block] += count; }
  void count(const ExecutedEdge& edge, uint64_t count) { edges_[edge] += count; }
  Location locate(uint64_t address);

  void visit_counts(CountVisitor& visitor) const;

 private:
  static constexpr size_t max_nodes = 1 << 20;
  static constexpr size_t nodes_per_page = large_page_size / sizeof(Node);
  static constexpr size_t first_buckets = 1 << 13;
  static constexpr unsigned target_bits = 15;

  struct Unit {
    const uint8_t* bytes;
    uint64_t size;
    const recording::Binary* binary;
    uint64_t position;
    pt_exec_mode mode;
    std::optional<uint64_t> address;  // If it is kept apart from its copies at others.

    auto operator<=>(const Unit&) const = default;
  };

  struct KnownRegion {
    recording::CodeRegion code;
    uint32_t unit = 0;  // 0 until a node needs it.
  };

  // What a branch without a link has led to before. It saves two searches.
  struct Target {
    uint64_t address = 0;
    uint64_t space = 0;
    Position position;
  };

  struct Hash {
    size_t operator()(const ExecutedBlock& block) const;
    size_t operator()(const ExecutedEdge& edge) const;
  };

  void forget_regions(const recording::View& view, pt_exec_mode mode);
  KnownRegion& known_region(uint64_t address);
  [[nodiscard]] recording::CodeRegion look_up(uint64_t address) const;
  Position find(uint64_t address);
  Node* find(uint32_t unit, uint32_t offset, uint64_t base);
  Node* decode(uint32_t unit, uint32_t offset, uint64_t base);
  [[nodiscard]] Node& node(size_t number) const;
  [[nodiscard]] uint32_t& bucket_of(uint32_t unit, uint32_t offset);
  void add_buckets();
  [[nodiscard]] Location locate(const Node& node, uint64_t offset) const;
  void visit_nodes(CountVisitor& visitor) const;
  void start_afresh();

  const Plan& plan_;
  Formatter& formatter_;
  Statistics& statistics_;
  recording::View view_;
  pt_exec_mode mode_ = ptem_unknown;
  std::array<uint64_t, 2> space_tags_{};  // For user addresses, and for the kernel's.
  std::array<KnownRegion, 8> regions_;    // Of the present space, the last used first.

  std::vector<Unit> units_;
  std::map<Unit, uint32_t> unit_numbers_;
  std::vector<LargePage> pages_;
  uint32_t node_count_ = 0;
  std::vector<uint32_t> buckets_;  // The number of the first node of each.
  std::vector<Target> targets_;

  PairTable<const Node*, const Node*, uint64_t> unlinked_edges_;
  std::unordered_map<ExecutedBlock, uint64_t, Hash> blocks_;
  std::unordered_map<ExecutedEdge, uint64_t, Hash> edges_;
};

}  // namespace iptng::replay
