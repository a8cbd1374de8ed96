// Goes through straight-line code: the caller's walk_insn, or else the runs of an image.
//
// The runs end at every branch, so the common walk is one linked run and touches no instruction.
// A walk that a sample or a FUP ends early stays inside its run, and the next goes on from there.
#pragma once

#include <iptng/stream.h>

#include "code/navigator.hpp"
#include "platform/compiler.hpp"
#include "stream/operation.hpp"

namespace iptng::stream {

class Walker {
 public:
  // Only a callback that makes up code can give so many instructions without a branch.
  static constexpr uint64_t max_walk = 1 << 22;

  // The walker stands at the instruction that is meant, or that could not be read.
  struct Stop {
    uint64_t count = 0;
    iptng_op op = iptng_op_other;
    iptng_branch branch = iptng_branch_none;
    bool arrived = false;  // At the address asked for, whose instruction is not counted.
    bool failed = false;
  };

  // Code that is in no image, and is walked by its owner within this project.
  class Source {
   public:
    // As iptng_walk_insn_t, with a `limit` that is never 0.
    virtual iptng_error walk(iptng_insn& insn, uint64_t& count, uint64_t& ip, uint64_t until,
                             uint64_t limit) = 0;

    // Leaves alone the bytes that it lacks.
    virtual void read(uint64_t address, std::span<uint8_t> bytes) = 0;

   protected:
    ~Source() = default;
  };

  Walker(iptng_walk_insn_t* walk_insn, void* data, Source* source)
      : walk_insn_(walk_insn), data_(data), source_(source) {
    code_.set_mode(ptem_64bit);
  }

  // Walks to a branch, to `until` unless that is 0, or to instruction number `limit`.
  [[nodiscard, IPTNG_ALWAYS_INLINE]] Stop walk(uint64_t until, uint64_t limit) {
    const Run* const run = code_.linked_run();
    if (run == nullptr || until != 0 || run->ninsn > limit || !is_near_branch(run->iclass)) {
      return walk_carefully(until, limit);
    }
    run_ = run;
    index_ = run->ninsn - 1U;
    ip_ = run->end_ip;
    code_.memory().uses().note(run->isid);
    return {run->ninsn, op_of_near_branch(run->iclass), branch_of(run->exit)};
  }

  // Why the last walk failed, or iptng_error_none if that is not to be reported.
  [[nodiscard]] iptng_error error() const { return error_; }

  [[nodiscard]] uint64_t ip() const { return ip_; }

  // Of the instruction that the last walk ended on.
  [[nodiscard]] iptng_insn instruction() const;
  [[nodiscard]] uint64_t following() const {
    return ends_run() ? run_->next[0].address() : ip_ + instruction().length;
  }
  [[nodiscard]] uint64_t target() const {
    return ends_run() ? run_->next[1].address()
                      : following() + static_cast<uint64_t>(instruction().rel);
  }

  // Moves past that instruction, to its target if it is `taken`.
  void pass(bool taken) {
    if (!ends_run()) return pass_carefully(taken);
    const Link& link = run_->next[taken ? 1 : 0];
    run_ = nullptr;
    ip_ = link.address();
    code_.follow(link);
  }

  void jump(uint64_t address) {
    run_ = nullptr;
    stepping_ = false;
    ip_ = address;
    code_.follow(address);
  }

  // Leaves alone the bytes that it lacks. That is all of them if the caller walks the code.
  void read(uint64_t address, std::span<uint8_t> bytes);

  // Null has no code.
  void set_image(Image* image);
  void set_context(pt_exec_mode mode, const Asid& asid);

 private:
  [[nodiscard]] bool ends_run() const { return run_ != nullptr && index_ + 1 == run_->ninsn; }
  Stop walk_carefully(uint64_t until, uint64_t limit);
  Stop ask_caller(uint64_t until, uint64_t limit);
  uint64_t walk_run(uint64_t until, uint64_t limit);
  Stop fail(iptng_error error);
  void pass_carefully(bool taken);

  uint64_t ip_ = 0;
  const Run* run_ = nullptr;  // The one that ip_ is in, once it is entered.
  size_t index_ = 0;
  bool stepping_ = false;  // No run was found since the last branch.
  iptng_insn stepped_{};   // Stands in for run_.
  iptng_error error_ = iptng_error_none;

  iptng_walk_insn_t* walk_insn_;
  void* data_;
  Source* source_;
  Image no_code_;
  Navigator code_{no_code_, {.with_steps = true, .end_on_call = true, .end_on_jump = true}};
};

}  // namespace iptng::stream
