// What a block and an edge are: the rules that turn single instructions and events into counts.
#pragma once

#include <optional>

#include "bulk/tally.hpp"

namespace iptng::bulk {

// A block is counted when it ends, and an edge when its target is executed.
class Path {
 public:
  explicit Path(Tally& tally) : tally_(tally) {}

  // Forgets the block and the edge that are under way, and is no longer settled.
  void restart();

  void execute(const pt_insn& insn, const Asid& asid);
  void apply(const pt_event& event, const Asid& asid);

  // Execution goes on somewhere unknown, or not at all.
  void cut();

  // For a caller that counts whole blocks by itself: the first of them starts at `ip`, and the last
  // leaves an edge to be counted here.
  void arrive(uint64_t ip, const Asid& asid);
  void depart(const BasicBlock& block, const Asid& asid) {
    edge_ = Edge{block, asid};
    settled_ = true;
  }

  [[nodiscard]] bool is_between_blocks() const { return block_.ninsn == 0; }

  // Whether nothing that is still to be counted depends on what came before restart().
  [[nodiscard]] bool is_settled() const { return settled_; }

 private:
  struct CodeAddress {
    uint64_t ip;
    Asid asid;
    bool operator==(const CodeAddress&) const = default;
  };
  struct Edge {
    BasicBlock from;
    Asid asid;
    std::optional<CodeAddress> interrupted{};  // The edge counts only if execution goes on there.
  };

  void end_block();
  void interrupt(const CodeAddress& address);

  Tally& tally_;
  BasicBlock block_;
  Context context_;
  std::optional<Edge> edge_;
  bool settled_ = false;
};

}  // namespace iptng::bulk
