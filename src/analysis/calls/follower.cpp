#include "analysis/calls/follower.hpp"

namespace iptng::analysis::calls {
namespace {

CallStack::Gap gap_for(uint32_t error) {
  switch (error) {
    case iptng_error_no_code: return CallStack::Gap::no_code;
    case iptng_error_overflow: return CallStack::Gap::overflow;
    case iptng_error_lost: return CallStack::Gap::lost;
    default: return CallStack::Gap::undecodable;
  }
}

CallStack::Target source_of(const Branch& branch) {
  return {Marks::spot(branch.source, branch.source_marks), branch.from};
}

CallStack::Target target_of(const Branch& branch) {
  return {Marks::spot(branch.target, branch.target_marks), branch.to};
}

// Null if the place is in none.
const Piece* piece_of(const Function* function, uint8_t marks) {
  return (marks & Marks::is_piece) != 0 ? static_cast<const Piece*>(function) : nullptr;
}

const Function* whole_of(const Function* function, uint8_t marks) {
  const Piece* const piece = piece_of(function, marks);
  return piece != nullptr ? piece->whole : function;
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): postponed records end before the next switch, so it is one level.

// Instructions that run in no frame, as in a PLT stub that the trace starts in, go to the next.
inline void Follower::advance(uint64_t instructions, uint64_t time) {
  if (stack_.shows_nothing()) [[unlikely]] {
    owed_ += std::exchange(instructions, 0);
  } else {
    instructions += std::exchange(owed_, 0);
  }
  timer_.advance(instructions, time);
}

void Follower::on_time(uint64_t instructions, uint64_t time) {
  if (is_undecided_) [[unlikely]]
    return postpone({{time, static_cast<uint8_t>(Progress::Kind::time)}, {}, instructions});
  advance(instructions + std::exchange(unplaced_, 0), time);
}

void Follower::on_branch(const Progress& progress, const Branch& branch, uint64_t instructions) {
  if (is_undecided_) [[unlikely]]
    return postpone({progress, branch, instructions});
  if (((branch.source_marks | branch.target_marks) & Marks::is_piece) != 0) [[unlikely]]
    return take_between_pieces(progress, branch, instructions);
  take(progress, branch, instructions);
}

[[gnu::noinline, gnu::flatten]] void Follower::take_between_pieces(const Progress& progress,
                                                                   Branch branch,
                                                                   uint64_t instructions) {
  using enum Progress::Kind;
  const Progress::Kind kind = progress.kind();
  const Piece* const source = piece_of(branch.source, branch.source_marks);
  const Piece* const target = piece_of(branch.target, branch.target_marks);
  branch.source = whole_of(branch.source, branch.source_marks);
  branch.target = whole_of(branch.target, branch.target_marks);

  instructions += std::exchange(unplaced_, 0);
  if (source != nullptr && source != arrival_) {
    // An interrupt comes before the instruction that it names.
    instructions =
        fall_to(*source, branch.source_index + (kind != interrupt ? 1 : 0), instructions);
  }
  if (kind == jump && branch.source == branch.target && stack_.is_plainly_in(branch.source) &&
      !branch.ends_trace) {
    advance(instructions, progress.time);
  } else {
    take(progress, branch, instructions);
  }
  const bool comes_back = kind == ret || kind == resume || kind == return_from_trap;
  if (!is_undecided_)
    stack_.move_to(branch.target, target,
                   !comes_back || (branch.target_marks & Marks::starts_piece) != 0);
  arrival_ = target;
}

// The thread has run straight from where it arrived into `source`. Returns the instructions that
// are left for that.
uint64_t Follower::fall_to(const Piece& source, uint64_t in_source, uint64_t instructions) {
  if (arrival_ == nullptr || arrival_->first != source.first || arrival_ > &source) {
    stack_.move_to(source.whole, &source, false);
    return instructions;
  }
  for (const Piece* piece = arrival_ + 1; piece <= &source; ++piece) {
    const uint64_t ahead = std::min(source.before - piece->before + in_source, instructions);
    advance(instructions - ahead, 0);
    instructions = ahead;
    stack_.move_to(source.whole, piece, true);
  }
  return instructions;
}

inline void Follower::take(const Progress& progress, const Branch& branch, uint64_t instructions) {
  using enum Progress::Kind;
  const Progress::Kind kind = progress.kind();
  const bool is_plain = stack_.is_plainly_in(branch.source) && kind != resume;

  // No state says so if the trace starts at a PSB.
  if (!is_plain && kind != resume && stack_.is_away()) [[unlikely]] {
    timer_.advance(0, progress.time);
    stack_.resume(source_of(branch));
  }
  advance(instructions, progress.time);
  if (is_plain && kind == call) {
    stack_.call(target_of(branch), branch.from + branch.size);
  } else if (!is_plain || kind != ret || !stack_.return_plainly(branch.to)) {
    take_unusual(kind, branch);
  }
  if (branch.ends_trace) timer_.stop();
  if (branch.thread != named_) [[unlikely]]
    rename(*branch.thread);
}

[[gnu::noinline]] void Follower::take_unusual(Progress::Kind kind, const Branch& branch) {
  using enum Progress::Kind;
  using Trap = CallStack::Trap;
  const CallStack::Target target = target_of(branch);
  const uint64_t next = branch.from + branch.size;
  if (kind == resume) return stack_.resume(target);

  stack_.pass(source_of(branch));
  if ((kind == ret || kind == indirect_jump) && switcher_.is_switch(target, kind == ret)) {
    return switch_stack(target);
  }
  switch (kind) {
    case call:
      if (stack_.role() != Function::Role::parks_task) return stack_.call(target, next);
      switcher_.park();
      return stack_.go_on_at(target);
    case ret: return stack_.return_to(target);
    case system_call: return stack_.trap(Trap::system_call, target, next);
    case software_interrupt: return stack_.trap(Trap::interrupt, target, next);
    case interrupt:
      // If there were code whose mapping has been lost, there would be a gap here.
      if (!source_of(branch).is_mapped) stack_.go_astray();
      return stack_.trap(Trap::interrupt, target, branch.from);
    case jump_to_null: return stack_.go_astray();
    case return_from_trap: return stack_.return_from_trap(target);
    default: return stack_.jump(target, kind == indirect_jump);
  }
}

void Follower::switch_stack(const CallStack::Target& target) {
  switcher_.depart(target);
  is_undecided_ = switcher_.is_undecided();
  if (!is_undecided_) switcher_.arrive();
}

// It stops at a call that may lead to the next switch.
[[gnu::noinline]] void Follower::postpone(const Postponed& record) {
  postponed_.push_back(record);
  const Branch& branch = record.branch;
  const Progress::Kind kind = record.progress.kind();
  bool is_enough = postponed_.size() == max_postponed ||
                   (kind != Progress::Kind::ret && branch.target != nullptr &&
                    stack_.may_switch_in(*whole_of(branch.target, branch.target_marks)));
  if (kind == Progress::Kind::call && branch.to != branch.from + branch.size) {
    postponed_calls_.push_back(branch.from + branch.size);
  } else if (kind == Progress::Kind::ret && !postponed_calls_.empty()) {
    const auto call = std::find(postponed_calls_.rbegin(), postponed_calls_.rend(), branch.to);
    if (call != postponed_calls_.rend())
      postponed_calls_.erase(call.base() - 1, postponed_calls_.end());
  } else if (kind == Progress::Kind::ret && !target_of(branch).is_entry) {
    switcher_.add_return(branch.to);
    is_enough |= !switcher_.is_undecided();
  }
  if (is_enough) decide();
}

void Follower::decide() {
  is_undecided_ = false;
  postponed_calls_.clear();
  switcher_.arrive();
  for (const auto& [progress, branch, instructions] : std::exchange(postponed_, {})) {
    if (progress.kind() == Progress::Kind::time) {
      on_time(instructions, progress.time);
    } else {
      on_branch(progress, branch, instructions);
    }
  }
}

// NOLINTEND(misc-no-recursion)

void Follower::on_arrival(const Progress& progress, const Arrival& arrival, uint64_t instructions) {
  const Progress::Kind kind = progress.kind();
  if (is_undecided_ && kind == Progress::Kind::event && !arrival.follows_gap) {
    return on_time(instructions, 0);
  }
  while (is_undecided_) decide();
  if (arrival_ != nullptr && kind == Progress::Kind::event && !arrival.follows_gap) {
    unplaced_ += instructions;
    return;
  }
  arrival_ = nullptr;
  instructions += std::exchange(unplaced_, 0);
  if (arrival.follows_gap && !stack_.is_unused()) {
    advance(std::exchange(instructions, 0), 0);
    stack_.gap(CallStack::Gap::lost);
    timer_.stop();
  }

  if (kind == Progress::Kind::error) {
    if (arrival.error == iptng_error_lost) timer_.stop();
    advance(instructions, progress.time);
    stack_.gap(gap_for(arrival.error));
    advance(0, 0);
    timer_.stop();
  } else {
    // While the thread is not traced, the times of other packets are not its own.
    advance(instructions, stack_.is_away() ? 0 : progress.time);
  }
  if (instructions != 0 || kind == Progress::Kind::error) rename(*arrival.thread);
  if (kind == Progress::Kind::leave) timer_.put_aside();
}

void Follower::enter(uint64_t range_end) {
  while (is_undecided_) decide();
  timer_.stop();
  // Nothing is known of what the thread has done between two ranges.
  if (range_end > range_end_) stack_.cut();
  range_end_ = std::max(range_end_, range_end);
}

void Follower::on_absence(uint64_t start, uint64_t end) {
  while (is_undecided_) decide();
  stack_.show_absence(start, end);
}

void Follower::finish(bool has_exited) {
  while (is_undecided_) decide();
  if (owed_ != 0 && stack_.shows_nothing()) stack_.gap(CallStack::Gap::undecodable);
  advance(0, 0);
  if (has_exited) stack_.exit();
  stack_.cut();
  timer_.flush();
}

// It comes after a branch, so that what came before an exec keeps the old name.
[[gnu::noinline]] void Follower::rename(const recording::NamedThread& named) {
  named_ = &named;
  if (named.tid == -1 || (thread_.name == *named.comm && thread_.pid == named.pid)) return;
  timer_.flush();
  thread_.name = *named.comm;
  thread_.pid = named.pid;
}

}  // namespace iptng::analysis::calls
