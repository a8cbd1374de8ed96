// Predecoded code.
//
// Millions of executed instructions are only thousands of distinct ones, so each is decoded once. A
// *run* goes from an address to the next branch that needs trace, through direct jumps and calls.
// It is stored in one piece, and its first cache line answers for a whole block:
//
//     Run | Link for each call | Piece... | Step for each instruction | the instructions' bytes
//
// Steps and bytes exist only for a decoder that reports instructions or reads through a callback,
// and pieces only for the latter.
#pragma once

#include <array>
#include <atomic>
#include <compare>
#include <cstdint>
#include <span>

#include "x86/instruction.hpp"

namespace iptng {

struct Run;

// An address, and the run there as far as it is known. Any thread may fill in a shared link.
class Link {
 public:
  constexpr Link() = default;
  constexpr Link(uint64_t address, const Run* run) : address_(address), run_(run) {}

  [[nodiscard]] uint64_t address() const { return address_; }
  [[nodiscard]] const Run* run() const {
    return std::atomic_ref(run_).load(std::memory_order_acquire);
  }
  void set(const Run* run) const { std::atomic_ref(run_).store(run, std::memory_order_release); }

 private:
  uint64_t address_ = 0;
  mutable const Run* run_ = nullptr;
};

// One instruction of a run.
struct Step {
  int32_t distance;  // From the run's address.
  uint16_t offset;   // In the run's bytes.
  uint8_t size;
  uint8_t iclass;
};

// Instructions that are adjacent in memory, so that one callback call can fetch them.
struct Piece {
  static constexpr size_t max_size = 256;

  uint64_t address;
  uint32_t offset;  // In the run's bytes.
  uint32_t size;
};

struct Run {
  static constexpr size_t max_steps = 4096;
  static constexpr size_t byte_padding = 15;  // So that any instruction can be copied as 16 bytes.

  enum class Kind : uint8_t {
    in_section,   // Ready to execute. So is one from a stable callback.
    in_callback,  // Ready if the callback still gives the same bytes.
    outdated,     // The callback has since given other bytes.
    irregular,    // It must be walked: it is too long, meets bad or missing code, or writes CR3.
    // Placeholders that links point to.
    unlinked,   // The address is in the same region, and the link may be filled in.
    elsewhere,  // What is there depends on the image, so each decoder has to look it up.
  };

  uint64_t ip = 0;
  uint64_t end_ip = 0;
  int32_t isid = 0;
  uint16_t ninsn = 0;
  uint8_t iclass = ptic_unknown;                    // Of the last instruction.
  x86::Successor exit = x86::Successor::following;  // Needs no trace if the run was cut short.
  mutable Kind kind;                                // Changes only in callback memory.
  uint8_t call_count = 0;
  uint8_t piece_count = 0;
  uint32_t reach = 0;          // No instruction is further from `ip`.
  std::array<Link, 2> next{};  // The last instruction's following address, and its target.

  // The return addresses that it pushes.
  [[nodiscard]] std::span<const Link> calls() const {
    return {reinterpret_cast<const Link*>(this + 1), call_count};
  }
  [[nodiscard]] std::span<const Piece> pieces() const {
    return {reinterpret_cast<const Piece*>(calls().data() + call_count), piece_count};
  }
  [[nodiscard]] std::span<const Step> steps() const {
    return {reinterpret_cast<const Step*>(pieces().data() + piece_count), ninsn};
  }
  [[nodiscard]] const uint8_t* bytes() const {
    return reinterpret_cast<const uint8_t*>(steps().data() + ninsn);
  }

  // False means that no instruction is at `address`.
  [[nodiscard]] bool may_hold(uint64_t address) const {
    return address - ip <= reach || ip - address <= reach;
  }

  // The last instruction, with all fields but `group`.
  [[nodiscard]] x86::Instruction last() const {
    return {.displacement = static_cast<int32_t>(next[1].address() - next[0].address()),
            .size = static_cast<uint8_t>(next[0].address() - end_ip),
            .iclass = static_cast<pt_insn_class>(iclass),
            .successor = exit};
  }
};
static_assert(sizeof(Run) <= 64);

inline constinit const Run unlinked{.kind = Run::Kind::unlinked};
inline constinit const Run elsewhere{.kind = Run::Kind::elsewhere};

// What a decoder needs its runs to hold, and where they must end.
struct RunShape {
  bool with_steps = false;
  bool end_on_call = false;
  bool end_on_jump = false;

  [[nodiscard]] bool ends_after(const x86::Instruction& insn) const {
    return (end_on_call && insn.iclass == ptic_call) || (end_on_jump && insn.iclass == ptic_jump);
  }
  auto operator<=>(const RunShape&) const = default;  // NOLINT(modernize-use-nullptr): its own 0
};

}  // namespace iptng
