#include "analysis/calls/call_stack.hpp"

#include <algorithm>
#include <array>

namespace iptng::analysis::calls {
namespace {

// A frame that is no function.
struct Mark : Function {
  explicit Mark(std::string_view words) : text(words) { name = &text; }
  Mark(const Mark&) = delete;

  std::string text;
};

const Mark unknown("[unknown]");
const Mark untraced("[untraced]");
const Mark unmapped("[unmapped address]");
const Mark off_cpu(off_cpu_name);
const Mark killed("[killed by a signal]");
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

// Of a function without a known start, every visit counts.
bool counts_as_call(const Spot& spot) { return spot.is_entry || !function_of(spot).has_extent; }

}  // namespace

const Function& unknown_code = unknown;

bool CallStack::Contents::has(const Function* function) const {
  return std::ranges::find(frames, function, &Frame::function) != frames.end();
}

bool CallStack::Contents::has_near_top(Function::Role role) const {
  const auto top = std::span(frames).last(std::min<size_t>(frames.size(), 4));
  return std::ranges::find(top, role, &Frame::role) != top.end();
}

bool CallStack::Contents::returns_to(uint64_t address) const {
  const auto call = std::find_if_not(frames.rbegin(), frames.rend(), std::mem_fn(&Frame::is_tail));
  return call != frames.rend() && call->return_address == address;
}

std::optional<size_t> CallStack::Contents::find_jump_point(uint64_t address) const {
  for (size_t index = frames.size(); index-- != 0;) {
    if (frames[index].jump_point == address) return index;
  }
  return std::nullopt;
}

// It is in the caller of longjmp, or one further down.
uint64_t CallStack::Contents::yield_point() const {
  int left = 2;
  for (auto frame = frames.rbegin(); frame != frames.rend() && left != 0; ++frame) {
    if (frame->jump_point != 0) return frame->jump_point;
    if (frame->is_shown && frame->role < Function::Role::long_jump) --left;
  }
  return 0;
}

std::vector<CallStack::Returns> CallStack::Contents::ways_back() const {
  std::vector<Returns> ways;
  const auto add_way = [&](Returns returns, size_t depth) {
    while (depth-- != 0 && returns.size() < max_returns) {
      const Frame& frame = frames[depth];
      if (frame.return_address != 0 && frame.kind != Frame::Kind::inner_call &&
          frame.function != &mark_of(Trap::system_call)) {
        returns.push_back(frame.return_address);
      }
    }
    if (!returns.empty()) ways.push_back(std::move(returns));
  };
  const Function::Role role = frames.back().role;
  const bool may_return = role == Function::Role::swaps_stack || role == Function::Role::parks_task;
  if (may_return) add_way({}, frames.size());
  for (size_t index = frames.size(); index-- != 0;) {
    const uint64_t point = frames[index].jump_point;
    if (point == 0) continue;
    if (!may_return || point == yield_point()) add_way({point}, index + 1);
    break;
  }
  return ways;
}

bool CallStack::Contents::is_ending() const {
  return frames.size() > 1 && frames.end()[-2].role == Function::Role::ends_task;
}

// The thread has got here without a branch: at the start of a trace, or by falling through.
[[gnu::noinline]] void CallStack::catch_up(const Spot& spot) {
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
  if (is_indirect && role() == Function::Role::long_jump && unwind_to_jump_point(target.address))
    return;
  if (target.function == here) return;

  const bool passes_on = here->is_stub() || frames_.back().kind == Frame::Kind::binder;
  if (is_indirect && !target.is_entry && !passes_on && learn_switcher(target.address, false)) {
    unwind_to_address(target.address);
  } else if (target.function == nullptr) {
    // Without symbols, a tail call looks like any other jump.
    if (here->has_extent) tail_call(unknown);
  } else if (target.starts_program && is_indirect && !passes_on) {
    cut();  // The dynamic linker has done its work.
    turn_up_in(target);
  } else if (target.is_entry) {
    tail_call(*target.function);
  } else if (!unwind_to_function(target.function, is_indirect && !passes_on ? 0 : last_call())) {
    // Either a longjmp to a caller that we have not seen, or code that several functions share.
    if (is_indirect && !passes_on && target.function->has_symbol && !target.function->is_stub()) {
      turn_up_in(target);
    } else {
      tail_call(*target.function, counts_as_call(target));
    }
  }
}

void CallStack::return_to(const Target& target) {
  const size_t returning = last_call();
  const Frame::Kind kind = frames_[returning].kind;
  if (target.address == 0) return pop_to(returning);
  learn_switcher(target.address, true);
  if (unwind_to_address(target.address) || unwind_to_jump_point(target.address)) return;

  // A call made of a push and a jump looks like a tail call, until it returns to its caller.
  if (!target.is_entry && target.function != frames_.back().function &&
      unwind_to_function(target.function, returning)) {
    return;
  }
  if (kind == Frame::Kind::inner_call) {
    pop_to(returning);
    // A retpoline that is part of its function has stood for a call if another inner call is open.
    if (frames_.back().kind != Frame::Kind::inner_call || !target.is_entry)
      return jump(target, true);
    const uint64_t return_address = frames_.back().return_address;
    pop();
    call(target, return_address);
  } else if (kind == Frame::Kind::found) {
    pop_to(returning);
    // A signal handler returns to the entry of a trampoline, which may be on the stack already.
    if (target.is_entry || !unwind_to_function(target.function)) turn_up_in(target);
  } else if (target.function == nullptr) {
    pop_to(returning);
  } else if (target.is_entry) {
    tail_call(*target.function);
    frames_.back().is_returned_into = true;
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
  if (gap == Gap::no_code && !frames_.empty() && frames_.back().function == &unmapped) return;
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

void CallStack::go_on_at(const Target& target) {
  if (unwind_to_address(target.address)) return;
  if (unwind_to_jump_point(target.address)) {
    frames_.back().jump_point = 0;  // A task sets a new one each time that it yields.
  } else if (target.is_entry || !unwind_to_function(target.function)) {
    turn_up_in(target);
  }
}

void CallStack::go_astray() {
  if (frames_.back().function != &unmapped) push(unmapped, Frame::Kind::trap);
}

// A thread that ends by itself does so in a system call. One that sends itself a signal does too.
void CallStack::exit() {
  if (frames_.empty() || frames_.back().kind != Frame::Kind::trap) return;
  if (contents_.has_near_top(Function::Role::sends_signal) ||
      frames_.back().function != &mark_of(Trap::system_call)) {
    push(killed, Frame::Kind::found);
  }
}

void CallStack::move_to(const Function* function, const Piece* piece, bool may_start_calls) {
  if (frames_.empty() || frames_.back().function != function || !frames_.back().is_shown) return;
  Frame& frame = frames_.back();
  std::vector<const Scope*>& scopes = contents_.scopes;
  const size_t base = scopes.size() - frame.scopes;

  std::array<const Scope*, Scope::max_depth> entered;
  size_t count = 0;
  const Scope* common = piece != nullptr ? piece->scope : nullptr;
  for (; common != nullptr; common = common->caller) {
    if (common->depth <= frame.scopes && scopes[base + common->depth - 1] == common) break;
    entered[count++] = common;
  }
  leave_scopes(common != nullptr ? common->depth : 0);
  while (count != 0) {
    const Scope& scope = *entered[--count];
    timer_.add(Step::Kind::enter, scope.name, may_start_calls && piece->starts(scope), true);
    scopes.push_back(&scope);
    ++frame.scopes;
  }
}

[[gnu::noinline]] void CallStack::leave_scopes(size_t depth) {
  for (Frame& frame = frames_.back(); frame.scopes != depth; --frame.scopes) {
    timer_.add(Step::Kind::leave);
    contents_.scopes.pop_back();
  }
}

void CallStack::show_absence(uint64_t start, uint64_t end) {
  if (shows_nothing() || end <= std::max(start, timer_.time())) return;
  for (const auto& [time, kind] : {std::pair(start, Step::Kind::enter), {end, Step::Kind::leave}}) {
    timer_.stop();
    timer_.advance(0, time);
    timer_.add(kind, off_cpu.name, true);
  }
  timer_.stop();
}

// No step leaves the frames, so a log can tell that they have not returned.
[[gnu::noinline]] void CallStack::cut() {
  frames_.clear();
  contents_.scopes.clear();
  contents_.shown = 0;
  if (!contents_.is_cut) timer_.add(Step::Kind::cut);
  contents_.is_cut = true;
  contents_.revealed = 0;
}

// A tail call is shown as a callee. One that closes a cycle takes the place of its earlier self.
void CallStack::tail_call(const Function& function, bool is_call) {
  const bool binds = frames_.back().function->role == Function::Role::lazy_stub;
  if (frames_.back().kind == Frame::Kind::binder) pop_to(frames_.size() - 1);
  const size_t first = last_call();
  for (size_t index = first; index < frames_.size(); ++index) {
    const Frame frame = frames_[index];
    if (frame.function == &function || index == first + max_tail_calls) {
      pop_to(index);
      return push(function, frame.kind, frame.return_address, is_call);
    }
  }
  push(function, binds && !function.is_stub() ? Frame::Kind::binder : Frame::Kind::tail_call, 0,
       is_call);
}

// The thread is in a function that it was not seen to enter.
void CallStack::turn_up_in(const Spot& spot) {
  const Function& function = function_of(spot);
  const bool is_caller =
      frames_.empty() && !contents_.is_cut && contents_.revealed < max_depth && !spot.is_entry;
  if (is_caller && !function.is_stub()) {
    ++contents_.revealed;
    ++contents_.shown;
    frames_.push_back({&function, 0, 0, Frame::Kind::found, function.role, true, false, 0});
    return timer_.add(Step::Kind::reveal, function.name, counts_as_call(spot));
  }
  pop_to(floor());
  if (frames_.empty()) cut();
  push(function, Frame::Kind::found, 0, counts_as_call(spot));
}

// A function that someone has written to switch stacks seems to jump to the first task, and when
// that yields, to return from its outer call. Returns whether the present branch does that.
bool CallStack::learn_switcher(uint64_t address, bool is_return) {
  const Function* const here = frames_.back().function;
  for (size_t index = frames_.size(); index-- != 0;) {
    if (frames_[index].return_address != address) continue;
    if (index >= last_call() || frames_[index].function != here || !here->has_extent) return false;
    const Frame& first = frames_[index + 1];
    if (first.kind != Frame::Kind::tail_call || (is_return && !first.is_returned_into))
      return false;
    switcher_ = here;
    return true;
  }
  return false;
}

bool CallStack::unwind_to_jump_point(uint64_t address) {
  const auto index = contents_.find_jump_point(address);
  if (index) pop_to(*index + 1);
  return index.has_value();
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
    if (frame.is_shown) is_finished = frame.function->role == Function::Role::rethrower;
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

inline void CallStack::push(const Function& function, Frame::Kind kind, uint64_t return_address,
                            bool is_call) {
  if (frames_.size() == max_depth) [[unlikely]] {
    cut();
    if (kind != Frame::Kind::trap && kind != Frame::Kind::gap) kind = Frame::Kind::found;
  }
  const bool is_shown = kind != Frame::Kind::inner_call && !function.is_stub();
  if (is_shown) {
    timer_.add(Step::Kind::enter,
               kind == Frame::Kind::tail_call ? name_for(function) : function.name, is_call);
    contents_.is_cut = false;
    ++contents_.shown;
  }
  const bool is_unusual = function.role != Function::Role::ordinary || &function == switcher_ ||
                          (!frames_.empty() && role() != Function::Role::ordinary);
  Frame& frame = frames_.emplace_back();
  frame.function = &function;
  frame.return_address = return_address;
  frame.kind = kind;
  frame.is_shown = is_shown;
  if (is_unusual) take_role(frame);
}

// longjmp and gogo leave the jump itself to other functions, which often have no names.
[[gnu::noinline]] void CallStack::take_role(Frame& frame) {
  using enum Function::Role;
  frame.role = frame.function == switcher_ ? swaps_stack : frame.function->role;
  if (frames_.size() == 1) return;
  const Function::Role below = frames_.end()[-2].role;
  const bool is_tail_call = frame.kind == Frame::Kind::tail_call;
  if (frame.role == sets_jump) {
    const size_t call = last_call();
    if (call != 0) frames_[call - 1].jump_point = frames_[call].return_address;
  } else if (frame.role == ordinary &&
             ((below == sets_stack && is_tail_call) ||
              (below == long_jump && (is_tail_call || frame.kind == Frame::Kind::call)))) {
    frame.role = below;
  }
}

}  // namespace iptng::analysis::calls
