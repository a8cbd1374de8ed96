#include "stream/walker.hpp"

#include <algorithm>
#include <cerrno>

namespace iptng::stream {
namespace {

uint64_t address_of(const Run& run, size_t index) {
  return run.ip + static_cast<uint64_t>(run.steps()[index].distance);
}

Walker::Stop stop_at(const iptng_insn& insn, uint64_t count) {
  return {count, static_cast<iptng_op>(insn.op), static_cast<iptng_branch>(insn.branch)};
}

}  // namespace

iptng_insn Walker::instruction() const {
  if (run_ == nullptr) return stepped_;
  const Step& step = run_->steps()[index_];
  const std::span bytes(run_->bytes() + step.offset, step.size);
  if (!ends_run()) return describe({.size = step.size}, bytes);
  // A run does not keep the group, which only far transfers need.
  const x86::Instruction last = run_->last();
  return describe(last.is_far_transfer() ? x86::decode(bytes, code_.mode()) : last, bytes);
}

void Walker::read(uint64_t address, std::span<uint8_t> bytes) {
  if (source_ != nullptr) return source_->read(address, bytes);
  if (walk_insn_ == nullptr) code_.memory().gather(address, bytes);
}

void Walker::set_image(Image* image) {
  Image& next = image != nullptr ? *image : no_code_;
  if (&next != &code_.image()) code_.set_image(next);
}

void Walker::set_context(pt_exec_mode mode, const Asid& asid) {
  code_.set_mode(mode);
  code_.set_asid(asid);
  // At once: another jump may come before the next walk, and would find the old context's run.
  if (code_.refresh()) jump(ip_);
}

// While run_ is set here, the navigator is unlinked, so that walk() comes back.
Walker::Stop Walker::walk_carefully(uint64_t until, uint64_t limit) {
  if (walk_insn_ != nullptr || source_ != nullptr) return ask_caller(until, limit);
  if (code_.refresh()) jump(ip_);
  for (uint64_t count = 0; count < max_walk; pass(false)) {
    if (ip_ == until && until != 0) return {.count = count, .arrived = true};
    if (run_ == nullptr && !stepping_) {
      run_ = code_.find_run(std::nullopt);
      index_ = 0;
      stepping_ = run_ == nullptr;
    }
    code_.move_to(ip_);
    if (run_ != nullptr) {
      count += walk_run(until, limit - count);
    } else {
      Fetched fetched;
      if (const int status = code_.memory().fetch(ip_, code_.mode(), fetched); status < 0) {
        return fail(status == -pte_nomem ? iptng_error_no_memory : iptng_error_no_code);
      }
      stepped_ = describe(fetched.insn, fetched.raw);
      ++count;
    }
    const iptng_insn insn = instruction();
    if (insn.branch != iptng_branch_none || count == limit) return stop_at(insn, count);
  }
  return fail(iptng_error_endless_loop);
}

// Moves to the last instruction of the run that the walk may execute, and counts them.
uint64_t Walker::walk_run(uint64_t until, uint64_t limit) {
  const size_t first = index_;
  const size_t last =
      first + static_cast<size_t>(std::min<uint64_t>(run_->ninsn - first, limit)) - 1;
  if (until == 0) index_ = last;
  while (index_ != last && address_of(*run_, index_ + 1) != until) ++index_;
  ip_ = address_of(*run_, index_);
  code_.memory().uses().note(run_->isid);
  return index_ - first + 1;
}

Walker::Stop Walker::ask_caller(uint64_t until, uint64_t limit) {
  stepped_ = {};
  uint64_t count = 0;
  if (source_ != nullptr) {
    const iptng_error error = source_->walk(stepped_, count, ip_, until, limit);
    if (error != iptng_error_none) return fail(error);
  } else if (const int status =
                 walk_insn_(&stepped_, &count, &ip_, until, limit + 1 == 0 ? 0 : limit, data_)) {
    return fail(status == -ENOENT ? iptng_error_none : iptng_error_no_code);
  }
  if (count > limit || stepped_.op > iptng_op_vmentry ||
      stepped_.branch > iptng_branch_unconditional) {
    return fail(iptng_error_internal);
  }
  if (ip_ == until && until != 0 && stepped_.length == 0) return {.count = count, .arrived = true};
  // Any other stop would be a step that gets nowhere.
  if (stepped_.branch == iptng_branch_none && count != limit) return fail(iptng_error_internal);
  return stop_at(stepped_, count);
}

Walker::Stop Walker::fail(iptng_error error) {
  error_ = error;
  return {.failed = true};
}

void Walker::pass_carefully(bool taken) {
  if (run_ != nullptr) {
    ip_ = address_of(*run_, ++index_);
  } else if (stepped_.branch != iptng_branch_none) {
    jump(taken ? target() : following());
  } else {
    ip_ = following();
  }
}

}  // namespace iptng::stream
