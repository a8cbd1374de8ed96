// What a thread makes of a segment, or of as much of it as fits.
#pragma once

#include "replay/formatter.hpp"
#include "replay/report.hpp"

namespace iptng::replay {

// A place in a queue's output, and what the merge must wait for before it goes on from there.
struct Barrier {
  enum class Kind : uint8_t {
    time,           // All that is earlier than `due` comes first.
    new_turn,       // The same, but the queue also gives way to any other at that time.
    after_record,   // The record number `due` of the sideband comes first.
    before_record,  // All records before that one do. It is for a queue without time.
  };

  uint64_t due;
  uint32_t position;
  Kind kind;
};

// As in Sample and its state.
struct Totals {
  uint64_t instructions = 0;
  uint64_t cycles = 0;
  uint64_t selected = 0;

  void add(const Totals& more) {
    instructions += more.instructions;
    cycles += more.cycles;
    selected += more.selected;
  }
};

struct Batch {
  [[nodiscard]] size_t size() const { return output.size() + barriers.size() * sizeof(Barrier); }

  // Keeps the memory.
  void clear() {
    output.clear();
    barriers.clear();
    problems = {};
    trace_size = 0;
  }

  Output output;
  std::vector<Barrier> barriers;
  Problems problems;
  uint64_t trace_size = 0;  // The bytes that it was made from.
  Totals before;            // Of the queue, up to its segment.
};

}  // namespace iptng::replay
