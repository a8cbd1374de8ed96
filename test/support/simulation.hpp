// Random programs, and traces of random paths through them.
#pragma once

#include <random>

#include "support/trace.hpp"

namespace iptng::test {

// 64-bit code. Direct jumps and calls lead forward, so every path soon needs trace.
struct Program {
  static constexpr uint64_t base = 0x7fffffffff00;  // Compressed addresses need all their forms.

  enum class Kind {
    plain,
    ptwrite,
    jump,
    call,
    conditional,
    ret,
    indirect_jump,
    indirect_call,
    syscall
  };
  struct Instruction {
    Kind kind;
    uint64_t address;
    size_t target;  // An index.
  };

  Program(std::mt19937& random, size_t count);

  std::vector<Instruction> instructions;
  Bytes bytes;
};

struct Recording {
  struct Header {
    size_t offset;  // Of its PSB.
    size_t steps;   // Of the path before it.
  };

  Trace trace;
  std::vector<uint64_t> path;
  std::vector<Header> headers;
};

enum class Manner {
  free,
  for_perf,  // Nothing comes between a TNT and the TIPs deferred behind it.
  erratic,   // There are also packets of every kind that do not belong to the path.
};

// What holds for a whole recording.
struct Hardware {
  bool overflows = false;  // The path then goes on anywhere.
  bool compresses_returns = true;
  uint64_t bias = 0;         // From the program's addresses to those at which it runs.
  uint64_t kernel_bias = 0;  // If it is another, system calls go to and fro between the two copies.
  // It is one of many in a queue: it starts with a TIP.PGE, and its headers have a MODE.TSX.
  bool is_one_turn = false;
  uint64_t first_tsc = 1;
  uint64_t ticks_per_step = 1000;
  unsigned cyc_bits = 18;  // The most that a CYC has. With 0 there are none.
};

// Takes each choice that hardware has: deferred TIPs, long TNTs, compressed addresses and returns,
// padding, timing, headers, interrupts, transactions and filtering.
Recording record(const Program& program, std::mt19937& random, size_t steps,
                 Manner manner = Manner::free, Hardware hardware = {});

}  // namespace iptng::test
