#include "iptng/calls/call_stack.hpp"

#include <array>

namespace iptng::tools::calls {
namespace {

// A frame that is no function.
struct Mark : Function {
  explicit Mark(const char* words) : text(words) { name = &text; }
  Mark(const Mark&) = delete;

  std::string text;
};

const Mark unknown("[unknown]");
const Mark untraced("[untraced]");
const std::array<Mark, 2> traps = {Mark("[syscall]"), Mark("[interrupt]")};
const std::array<Mark, 4> gaps = {Mark("[gap: no code]"), Mark("[gap: overflow]"),
                                  Mark("[gap: lost trace]"), Mark("[gap: decode error]")};

const Function& mark_of(CallStack::Trap trap) { return traps[static_cast<size_t>(trap)]; }
const Function& mark_of(CallStack::Gap gap) { return gaps[static_cast<size_t>(gap)]; }

// The kernel restarts a system call by going back to its instruction.
constexpr uint64_t system_call_size = 2;

const Function& function_of(const Spot& spot) {
  return spot.function != nullptr ? *spot.function : unknown;
}

}  // namespace

const Function& unknown_code = unknown;

// The thread has got here without a branch: at the start of a trace, or by falling through.
void CallStack::catch_up(const Spot& spot) {
  if (is_away()) {
    if (!unwind_to_function(spot.function)) turn_up_in(spot);
  } else if (spot.function != nullptr && !unwind_to_function(spot.function, last_call())) {
    tail_call(*spot.function);
  }
}

void CallStack::call(const Target& target, uint64_t return_address) {
  if (target.address == return_address) return;  // It only wants to know where it is.
  const bool is_inner = target.function == frames_.back().function && !target.is_entry;
  push(target.address != 0 ? function_of(target) : untraced,
       is_inner ? Frame::Kind::inner_call : Frame::Kind::call, return_address);
}

void CallStack::jump(const Target& target, bool is_indirect) {
  if (target.address == 0) return tail_call(untraced);
  const Function* const here = frames_.back().function;
  if (target.function == here) return;

  const bool passes_on = here->is_stub() || frames_.back().kind == Frame::Kind::binder;
  if (target.function == nullptr) {
    // Without symbols, a tail call looks like any other jump.
    if (here->has_extent) tail_call(unknown);
  } else if (target.starts_program && is_indirect && !passes_on) {
    cut();  // The dynamic linker has done its work.
    turn_up_in(target);
  } else if (target.is_entry || passes_on) {
    tail_call(*target.function);
  } else if (!unwind_to_function(target.function, is_indirect ? 0 : last_call())) {
    // Either a longjmp to a caller that we have not seen, or code that several functions share.
    if (is_indirect && target.function->has_symbol && !target.function->is_stub()) {
      turn_up_in(target);
    } else {
      tail_call(*target.function);
    }
  }
}

void CallStack::return_to(const Target& target) {
  const size_t returning = last_call();
  const Frame::Kind kind = frames_[returning].kind;
  if (target.address == 0) return pop_to(returning);
  if (unwind_to_address(target.address)) return;

  if (kind == Frame::Kind::inner_call) {
    pop_to(returning);
    jump(target, true);
  } else if (kind == Frame::Kind::found) {
    pop_to(returning);
    // A signal handler returns to the entry of a trampoline, which may be on the stack already.
    if (target.is_entry || !unwind_to_function(target.function)) turn_up_in(target);
  } else if (target.function == nullptr) {
    pop_to(returning);
  } else if (target.is_entry) {
    tail_call(*target.function);
  } else {
    pop_to(returning);
    if (!unwind_to_function(target.function)) turn_up_in(target);
  }
}

void CallStack::trap(Trap trap, const Target& handler, uint64_t return_address) {
  push(mark_of(trap), Frame::Kind::trap, return_address);
  if (handler.address != 0) push(function_of(handler), Frame::Kind::found);
}

void CallStack::return_from_trap(const Target& target) {
  pop_to(floor());
  if (frames_.empty() && target.address == 0) cut();  // Only the kernel is traced.
  resume(target);
}

void CallStack::resume(const Target& target) {
  if (target.address == 0) return;
  const bool in_gap = !frames_.empty() && frames_.back().kind == Frame::Kind::gap;

  // Missing code has most likely been called, and will return. In other gaps anything may happen.
  if (in_gap && frames_.back().function != &mark_of(Gap::no_code)) cut();
  if (unwind_to_address(target.address)) return;
  if (target.starts_program) cut();
  if (frames_.empty()) return turn_up_in(target);
  if (in_gap && !target.has_code) return;

  // A signal handler, or a function that is called from code that cannot be seen.
  if (target.is_entry) return push(*target.function, Frame::Kind::found);
  if (unwind_to_function(target.function)) return;
  if (in_gap) cut();
  turn_up_in(target);
}

void CallStack::gap(Gap gap) {
  const Function& mark = mark_of(gap);
  if (!frames_.empty() && frames_.back().kind == Frame::Kind::gap) {
    if (frames_.back().function == &mark || gap == Gap::no_code) return;
    pop_to(frames_.size() - 1);
  }
  // If no known function has run since the last such gap, that one goes on.
  for (size_t index = frames_.size(); index-- != 0;) {
    if (frames_[index].function->has_extent) break;
    if (frames_[index].function == &mark) return pop_to(index + 1);
  }
  if (gap == Gap::lost) cut();
  push(mark, Frame::Kind::gap);
}

void CallStack::cut() {
  pop_to(0);
  if (!is_cut_) clock_.add(Step::Kind::cut);
  is_cut_ = true;
  revealed_ = 0;
}

// A tail call is shown as a callee. One that closes a cycle takes the place of its earlier self.
void CallStack::tail_call(const Function& function) {
  const bool binds = frames_.back().function->role == Function::Role::lazy_stub;
  if (frames_.back().kind == Frame::Kind::binder) pop_to(frames_.size() - 1);
  const size_t first = last_call();
  for (size_t index = first; index < frames_.size(); ++index) {
    const Frame frame = frames_[index];
    if (frame.function == &function || index == first + max_tail_calls) {
      pop_to(index);
      return push(function, frame.kind, frame.return_address);
    }
  }
  push(function, binds && !function.is_stub() ? Frame::Kind::binder : Frame::Kind::tail_call);
}

// The thread is in a function that it was not seen to enter.
void CallStack::turn_up_in(const Spot& spot) {
  const Function& function = function_of(spot);
  const bool is_caller = frames_.empty() && !is_cut_ && revealed_ < max_depth && !spot.is_entry;
  if (is_caller && !function.is_stub()) {
    ++revealed_;
    frames_.push_back({&function, 0, Frame::Kind::found});
    return clock_.add(Step::Kind::reveal, function.name);
  }
  pop_to(floor());
  if (frames_.empty()) cut();
  push(function, Frame::Kind::found);
}

bool CallStack::unwind_to_address(uint64_t address) {
  for (size_t index = frames_.size(); index-- != 0;) {
    const Frame& frame = frames_[index];
    const bool restarts = frame.function == &mark_of(Trap::system_call) &&
                          frame.return_address == address + system_call_size;
    if (frame.return_address == address || restarts) {
      pop_to(index);
      return true;
    }
  }
  return false;
}

bool CallStack::unwind_to_function(const Function* function, size_t floor) {
  bool is_finished = false;
  for (size_t index = frames_.size(); index-- != floor;) {
    const Frame& frame = frames_[index];
    if (frame.function == function && !is_finished) {
      pop_to(index + 1);
      return true;
    }
    if (frame.is_shown()) is_finished = frame.function->role == Function::Role::rethrower;
  }
  return false;
}

size_t CallStack::last_call() const {
  size_t index = frames_.size() - 1;
  while (frames_[index].is_tail()) --index;
  return index;
}

size_t CallStack::floor() const {
  size_t index = frames_.size();
  while (index != 0 && !frames_[index - 1].is_barrier()) --index;
  return index;
}

// A function without a symbol is named after the PLT entry that leads to it.
Name CallStack::name_for(const Function& function) const {
  for (size_t index = frames_.size(); !function.has_symbol && index-- != 0;) {
    const Function& below = *frames_[index].function;
    if (below.target != nullptr) return below.target;
    if (!below.is_stub()) break;
  }
  return function.name;
}

void CallStack::push(const Function& function, Frame::Kind kind, uint64_t return_address) {
  if (frames_.size() == max_depth) {
    cut();
    if (kind != Frame::Kind::trap && kind != Frame::Kind::gap) kind = Frame::Kind::found;
  }
  const Frame frame{&function, return_address, kind};
  if (frame.is_shown()) {
    clock_.add(Step::Kind::enter,
               kind == Frame::Kind::tail_call ? name_for(function) : function.name);
    is_cut_ = false;
  }
  frames_.push_back(frame);
}

void CallStack::pop_to(size_t depth) {
  for (; frames_.size() > depth; frames_.pop_back()) {
    if (frames_.back().is_shown()) clock_.add(Step::Kind::leave);
  }
}

}  // namespace iptng::tools::calls
