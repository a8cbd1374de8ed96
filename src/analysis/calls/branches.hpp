// The branches that can change a stack, with their functions looked up.
//
// The decoding threads write these records, and so do all the searching. What is left for the one
// thread that sees them in order is to push and pop.
#pragma once

#include "analysis/calls/functions.hpp"
#include "replay/formatter.hpp"
#include "replay/request.hpp"

namespace iptng::analysis::calls {

// Every record starts with one. It is all there is to a record of kind `time`.
struct Progress {
  enum class Kind : uint8_t {
    time,
    event,  // A state that is no branch. These three are an Arrival.
    leave,
    error,
    resume,  // These and the rest are a Branch. This one has no source.
    call,
    ret,
    jump,
    indirect_jump,
    system_call,
    software_interrupt,
    interrupt,
    return_from_trap,
    jump_to_null  // Or a call or a return.
  };

  [[nodiscard]] uint64_t selected() const { return selected_and_kind >> 8; }  // As in a Sample.
  [[nodiscard]] Kind kind() const { return static_cast<Kind>(selected_and_kind & 0xff); }

  uint64_t time;
  uint64_t selected_and_kind;
};

struct Arrival {
  const recording::NamedThread* thread;
  int32_t cpu;
  uint32_t error;
  bool follows_gap;
  bool is_recorded;  // It comes from the sideband, and has no count of instructions.
};

// The flags of a Spot in one byte, which is also how a replay::Label holds them. For a Piece, its
// further bytes count the instructions of that which come before the place.
struct Marks {
  static constexpr uint8_t is_entry = 1;
  static constexpr uint8_t starts_program = 2;
  static constexpr uint8_t has_code = 4;
  static constexpr uint8_t is_mapped = 8;
  static constexpr uint8_t is_piece = 16;  // The function is a Piece.
  static constexpr uint8_t starts_piece = 32;

  static uint8_t of(const Spot& spot) {
    return (spot.is_entry ? is_entry : 0) | (spot.starts_program ? starts_program : 0) |
           (spot.has_code ? has_code : 0) | (spot.is_mapped ? is_mapped : 0);
  }
  static Spot spot(const Function* function, uint8_t marks) {
    return {function, (marks & is_entry) != 0, (marks & starts_program) != 0,
            (marks & has_code) != 0, (marks & is_mapped) != 0};
  }
};

struct Branch {
  const recording::NamedThread* thread;
  uint64_t from;
  uint64_t to;
  const Function* source;
  const Function* target;
  uint8_t source_marks;
  uint8_t target_marks;
  uint8_t size;  // Of the instruction.
  bool ends_trace;
  uint32_t source_index;  // In its Piece.
};

class BranchWriter final : public replay::Formatter {
 public:
  // What it needs of a replay. The functions of a raw trace may be named by their addresses.
  static replay::Interest interest(const recording::Recording& recording);

  BranchWriter(Dsos& dsos, Functions& functions) : finder_(dsos, functions) {}

  void on_sample(const replay::Sample& sample, replay::Output& output) override;
  void on_time(uint64_t time, uint64_t selected, replay::Output& output) override;
  void on_leave(const replay::Sample& sample, replay::Output& output) override;
  replay::Label label_at(const recording::View& view, uint64_t address) override;
  void on_branch(const recording::View& view, const replay::LabelledBranch& branch,
                 replay::Output& output) override;

 private:
  void write(const recording::View& view, const replay::LabelledBranch& branch, Progress::Kind kind,
             uint32_t flags, bool ends_trace, replay::Output& output);

  FunctionFinder finder_;
};

}  // namespace iptng::analysis::calls
