// What a replay tells besides its samples: what went wrong, what ran how often, and what it cost.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "recording/binaries.hpp"

namespace iptng::replay {

// The same for every consumer of one selection, and for any number of threads.
struct Problems {
  struct Cause {
    iptng_error error;
    const recording::Binary* binary;  // What was mapped at the address, or null.
    bool in_kernel;
    bool in_null_page = false;

    auto operator<=>(const Cause&) const = default;
  };

  struct Occurrences {
    uint64_t count = 0;
    std::pair<uint64_t, int32_t> first;  // The time and the queue of the earliest.
    uint64_t first_address = 0;
  };

  void add(const Cause& cause, const Occurrences& more) {
    Occurrences& known =
        errors.try_emplace(cause, Occurrences{0, more.first, more.first_address}).first->second;
    const uint64_t count = known.count + more.count;
    if (more.first < known.first) known = more;
    known.count = count;
  }

  void add(const Problems& more) {
    for (const auto& [cause, occurrences] : more.errors) add(cause, occurrences);
    trace_size += more.trace_size;
    undecodable_size += more.undecodable_size;
    sideband_losses += more.sideband_losses;
  }

  std::map<Cause, Occurrences> errors;
  uint64_t trace_size = 0;        // Bytes of trace in the selection.
  uint64_t undecodable_size = 0;  // Those of them that were passed over after an error.
  uint64_t sideband_losses = 0;
};

// Where an instruction is.
struct Location {
  const recording::Binary* binary = nullptr;
  uint64_t position = 0;  // As in recording::CodeRegion.
  uint64_t address = 0;   // 0 without Interest::addresses.

  bool operator==(const Location&) const = default;
};

// Adjacent instructions that ran in a row.
struct ExecutedBlock {
  Location first;
  uint64_t instructions = 0;
  pt_exec_mode mode = ptem_64bit;

  bool operator==(const ExecutedBlock&) const = default;
};

// A branch, taken or not, and the instruction that ran next.
struct ExecutedEdge {
  enum class Kind : uint8_t { jump, call, other };  // The last only with Interest::addresses.

  static constexpr Kind kind_of(uint8_t op) {
    if (op == iptng_op_call) return Kind::call;
    return op == iptng_op_jcc || op == iptng_op_loop || op == iptng_op_jmp ? Kind::jump
                                                                           : Kind::other;
  }

  Location from;
  Location to;
  Kind kind = Kind::jump;

  bool operator==(const ExecutedEdge&) const = default;
};

// Takes the counts of a replay. A block or an edge can come several times, and only the sum of its
// counts means anything: they wrap, so that one thread can take back what another has counted.
class CountVisitor {
 public:
  virtual void add(const ExecutedBlock& block, uint64_t count) = 0;
  virtual void add(const ExecutedEdge& edge, uint64_t count) = 0;

 protected:
  ~CountVisitor() = default;
};

// Why the fast path gives the work back to the streaming decoder.
enum class Exit : uint8_t {
  packet,    // It is no TNT, TIP, CYC, MTC or PAD.
  chunk,     // The bytes in hand are used up.
  time,      // A record of the sideband is due, or an end of a time range.
  sample,    // An instruction sample is near.
  code,      // It is missing, or lies across mappings or patches.
  mismatch,  // The trace does not fit the code.
  crossing,  // A branch enters or leaves the kernel.
  output,    // The branches that it has noted are to be formatted.
};
inline constexpr size_t exit_count = 8;

// These depend on the threads and on chance. They include work that was thrown away.
struct Statistics {
  void add(const Statistics& more);

  uint32_t threads = 0;
  uint64_t segments = 0;
  uint64_t guesses = 0;  // Segments that started from a seam that was not certain.
  uint64_t wrong_guesses = 0;
  uint64_t bytes = 0;  // Of trace.
  uint64_t fast_instructions = 0;
  uint64_t careful_instructions = 0;
  uint64_t blocks_decoded = 0;
  std::array<uint64_t, exit_count> exits{};
  double decoding_seconds = 0;  // With formatting, and summed over the threads.
  double waiting_seconds = 0;   // The caller's, for other threads.
  double callers_seconds = 0;   // Its share of decoding_seconds.
};

inline void Statistics::add(const Statistics& more) {
  threads += more.threads;
  segments += more.segments;
  guesses += more.guesses;
  wrong_guesses += more.wrong_guesses;
  bytes += more.bytes;
  fast_instructions += more.fast_instructions;
  careful_instructions += more.careful_instructions;
  blocks_decoded += more.blocks_decoded;
  for (size_t index = 0; index < exit_count; ++index) exits[index] += more.exits[index];
  decoding_seconds += more.decoding_seconds;
  waiting_seconds += more.waiting_seconds;
  callers_seconds += more.callers_seconds;
}

}  // namespace iptng::replay
