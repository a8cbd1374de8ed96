// The loop that decodes nearly all of a trace.
//
// It borrows a streaming decoder that has just read a TNT or a TIP, and does what that would do for
// as long as there are only such packets, CYCs and MTCs, and the code fits them. It checks each
// branch before it changes anything, and at anything else it gives the decoder back in front of
// that branch. So it has no rule for errors or events, and the streaming decoder stays the
// definition. It makes no states, and only notes the branches that are asked for.
#pragma once

#include "replay/code_graph.hpp"
#include "stream/handover.hpp"

namespace iptng::replay {

class FastPath {
 public:
  enum class Work { walk, count, note, note_functions };

  struct Task {
    uint64_t until;             // It stops when the clock gets there.
    uint64_t weight = 0;        // What each block and edge adds to the counts, if it is not 0.
    bool notes_wanted = false;  // If not, some may be noted all the same.
    bool notes_times =
        false;  // Each taken branch that is later than `time`, and than all before it.
    uint64_t time = 0;
    const void* function = nullptr;  // Where the last taken branch has led.
  };

  struct Branch {
    Node* node = nullptr;
    uint64_t following = 0;  // The address behind it.
    uint64_t target = 0;
    uint64_t time = 0;

    [[nodiscard]] uint64_t source() const { return following - node->last_size; }
  };

  // With the rest of what its state would have.
  struct NotedBranch : Branch {
    const Node* next;
    uint64_t instructions;
    bool is_wanted;  // If not, it is noted for its time.

    // A LabelledBranch does without these, so they are not set for Interest::function_changes.
    uint64_t time_instructions;
    uint64_t cycles;
    uint64_t offset;
  };

  // Its nodes last until the next run.
  struct Result {
    Exit exit;
    Branch last{};  // Without a node if there was none. Its edge is not counted.
    Branch last_taken{};
    std::span<const NotedBranch> noted{};
  };

  FastPath(CodeGraph& graph, const Interest& interest) : graph_(graph), interest_(interest) {}

  Result run(stream::Decoder::Plain& decoder, const Task& task);

 private:
  template <Work work>
  class Loop;
  template <Work work>
  Result run_loop(stream::Decoder::Plain& decoder, const Task& task, CodeGraph::Position start);

  CodeGraph& graph_;
  const Interest& interest_;
  std::array<NotedBranch, 256> noted_;
};

}  // namespace iptng::replay
