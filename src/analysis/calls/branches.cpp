#include "analysis/calls/branches.hpp"

namespace iptng::analysis::calls {
namespace {

using Kind = Progress::Kind;

void write_progress(replay::Output& output, uint64_t time, uint64_t selected, Kind kind) {
  output.emplace<Progress>(time, selected << 8 | static_cast<uint8_t>(kind));
}

constexpr Kind kind_of(size_t op, bool is_indirect) {
  switch (op) {
    case iptng_op_call: return Kind::call;
    case iptng_op_ret: return Kind::ret;
    case iptng_op_syscall: return Kind::system_call;
    case iptng_op_int: return Kind::software_interrupt;
    case iptng_op_iret:
    case iptng_op_sysret: return Kind::return_from_trap;
    default: return is_indirect ? Kind::indirect_jump : Kind::jump;
  }
}

// Which kind comes next cannot be predicted, so a table is faster than the switch.
constexpr auto kinds = [] {
  std::array<std::array<Kind, 2>, 256> table{};
  for (size_t op = 0; op < table.size(); ++op) table[op] = {kind_of(op, false), kind_of(op, true)};
  return table;
}();

Kind kind_of(const iptng_state& state) {
  if (state.from_ip == 0) return Kind::resume;
  if ((state.flags & iptng_flag_abort_tx) != 0) return Kind::indirect_jump;
  if ((state.flags & iptng_flag_async) != 0) return Kind::interrupt;
  return kind_of(state.insn.op, state.insn.branch == iptng_branch_indirect);
}

// Whether a function starts at the branch's target, even if nothing is known of it.
bool enters_function(Kind kind, uint32_t flags, const replay::Label& source) {
  switch (kind) {
    case Kind::resume:
    case Kind::ret:
    case Kind::return_from_trap: return false;
    case Kind::jump:
    case Kind::indirect_jump:
      return source.function != nullptr && (flags & iptng_flag_abort_tx) == 0;
    default: return true;
  }
}

replay::Label label_of(const Spot& spot) { return {spot.function, Marks::of(spot)}; }

}  // namespace

replay::Interest BranchWriter::interest(const recording::Recording& recording) {
  return {.calls = true,
          .returns = true,
          .function_changes = true,
          .clock = true,
          .addresses = recording.is_raw};
}

void BranchWriter::on_sample(const replay::Sample& sample, replay::Output& output) {
  if (sample.state == nullptr) return;
  const iptng_state& state = *sample.state;
  const bool is_branch = (state.types & iptng_state_branch) != 0;
  if (!is_branch || sample.follows_gap) {
    write_progress(output, sample.time, sample.selected,
                   state.error != 0 ? Kind::error : Kind::event);
    output.emplace<Arrival>(sample.view.thread, sample.cpu, state.error, sample.follows_gap,
                            sample.is_recorded);
  }
  if (!is_branch) return;
  const auto label = [&](uint64_t address) {
    return address != 0 ? label_at(sample.view, address) : label_of({});
  };
  const bool goes_astray = replay::jumps_to_null(state) &&
                           (state.to_ip == 0 || (label(state.to_ip).marks & Marks::is_mapped) == 0);
  write(sample.view,
        {state.from_ip, state.to_ip, label(state.from_ip), label(state.to_ip), sample.time,
         sample.selected, state.insn.length, state.insn.op, false},
        goes_astray ? Kind::jump_to_null : kind_of(state), state.flags,
        (state.types & iptng_state_trace_end) != 0, output);
}

void BranchWriter::on_branch(const recording::View& view, const replay::LabelledBranch& branch,
                             replay::Output& output) {
  write(view, branch, kinds[branch.op][branch.is_indirect ? 1 : 0], 0, false, output);
}

inline void BranchWriter::write(const recording::View& view, const replay::LabelledBranch& branch,
                                Kind kind, uint32_t flags, bool ends_trace,
                                replay::Output& output) {
  replay::Label target = branch.target;
  if (target.function == nullptr && branch.to != 0 && enters_function(kind, flags, branch.source)) {
    finder_.look_at(view);
    target = {finder_.callee_at(branch.to),
              (target.marks & (Marks::has_code | Marks::is_mapped)) | Marks::is_entry};
  }
  write_progress(output, branch.time, branch.selected, kind);
  output.emplace<Branch>(
      view.thread, branch.from, branch.to, static_cast<const Function*>(branch.source.function),
      static_cast<const Function*>(target.function), static_cast<uint8_t>(branch.source.marks),
      static_cast<uint8_t>(target.marks), branch.size, ends_trace, branch.source.marks >> 8);
}

void BranchWriter::on_time(uint64_t time, uint64_t selected, replay::Output& output) {
  write_progress(output, time, selected, Kind::time);
}

void BranchWriter::on_leave(const replay::Sample& sample, replay::Output& output) {
  write_progress(output, sample.time, sample.selected, Kind::leave);
  output.emplace<Arrival>(sample.view.thread, sample.cpu, 0U, false, false);
}

replay::Label BranchWriter::label_at(const recording::View& view, uint64_t address) {
  finder_.look_at(view);
  const Spot spot = finder_.at(address);
  const auto [piece, before] = finder_.position_at(address, spot);
  if (piece == nullptr) return label_of(spot);
  const uint32_t marks =
      Marks::of(spot) | Marks::is_piece | (before == 0 ? Marks::starts_piece : 0U);
  return {static_cast<const Function*>(piece), before << 8 | marks};
}

}  // namespace iptng::analysis::calls
