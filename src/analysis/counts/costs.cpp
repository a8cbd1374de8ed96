#include "analysis/counts/costs.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/counts/execution.hpp"
#include "analysis/counts/inlined_costs.hpp"
#include "platform/cores.hpp"

namespace iptng::analysis::counts {
namespace {

using Span = symbols::FunctionMap::Span;

// The places of one binary from `start` up to `end`: the work of one thread.
struct Slice {
  Code code;
  uint64_t start = 0;
  uint64_t end = UINT64_MAX;
};

// Finds the functions of places that mostly ascend.
class FunctionCursor {
 public:
  explicit FunctionCursor(Code& code) : code_(code) {}

  const Span& at(uint64_t place) {
    if (place < span_.start || place >= span_.end) move_to(place);
    return span_;
  }

  // Whether the calls of the current function are the times that the instruction at `place` ran,
  // less its own loops. It can also be entered by a tail call, through the PLT, or as a signal
  // handler. Where its extent is not known, or there is no code to follow, only call instructions
  // tell.
  [[nodiscard]] bool is_entry(uint64_t place) const { return is_exact_ && span_.entry == place; }
  [[nodiscard]] bool is_exact() const { return is_exact_; }

 private:
  // Where nothing else is known, a function starts at each place that was called.
  void move_to(uint64_t place) {
    span_ = code_.functions().at(place);
    is_exact_ = span_.entry && code_.has_bytes();
    if (span_.entry || !code_.has_bytes()) return;
    const auto called = code_.counts().calls.between(span_.start, span_.end);
    const auto next = std::ranges::upper_bound(called, place, {}, &Tally<uint64_t>::Entry::first);
    if (next != called.end()) span_.end = next->first;
    if (next != called.begin()) span_.entry = span_.start = next[-1].first;
  }

  Code& code_;
  Span span_;
  bool is_exact_ = false;
};

// The few functions that jump to their own start need a closer look.
template <class Add>
void take_back_loops(Code& code, Add add) {
  FunctionCursor functions(code);
  std::map<uint64_t, Span> looping;
  for (const auto& [jump, count] : code.counts().jumps) {
    const Span& span = functions.at(jump.from);
    if (!functions.is_entry(jump.to)) continue;
    if (span.is_cold_part) {
      add(span, jump.to, Cost{0, -count});
    } else if (span.symbol == nullptr || span.symbol->kind != symbols::Symbol::Kind::stub) {
      looping[jump.to] = span;
    }
  }
  for (const auto& [entry, span] : looping) {
    const Execution execution(code, entry, span.end);
    if (const Execution::Instruction* const first = execution.find(entry)) {
      add(span, entry, Cost{0, execution.entries(entry, span.end - entry) - first->count});
    }
  }
}

// A function calls into its own middle to learn its address, or as part of a retpoline.
uint64_t calls_from_within(Code& code, const Span& function, uint64_t target) {
  const Execution execution(code, function.start, function.end);
  uint64_t sum = 0;
  for (const auto& [offset, count, decoded] : execution.instructions()) {
    if (decoded.iclass == ptic_call && decoded.successor == x86::Successor::direct &&
        decoded.target(offset) == target)
      sum += count;
  }
  return sum;
}

// Calls `add` with parts of the costs, each with its function and an offset there. Counts wrap, so
// a part may take something back. Nearly every block lies in one function, so only those near the
// end of one are decoded, unless `each_instruction` is needed.
template <class Add>
void for_each_cost(Slice& slice, bool each_instruction, Add add) {
  Code& code = slice.code;
  FunctionCursor functions(code);
  for (const auto& [block, count] : code.counts().blocks.between({slice.start}, {slice.end})) {
    uint64_t offset = block.first;
    for (uint64_t left = block.instructions; left != 0;) {
      const Span& span = functions.at(offset);
      const bool fits = !each_instruction && (span.end - offset - 1) / pt_max_insn_size >= left - 1;
      const uint8_t size = fits ? 0 : code.decode(offset, block.mode).size;
      const uint64_t instructions = size == 0 ? left : 1;
      add(span, offset, Cost{instructions * count, functions.is_entry(offset) ? count : 0});
      left -= instructions;
      offset += size;
    }
  }
  // Clang reaches some cold parts by a call, which is none of the function.
  for (const auto& [target, count] : code.counts().calls.between(slice.start, slice.end)) {
    const Span& span = functions.at(target);
    if (functions.is_entry(target) || span.is_cold_part) continue;
    const uint64_t inner = functions.is_exact() ? calls_from_within(code, span, target) : 0;
    add(span, target, Cost{0, count - std::min(count, inner)});
  }
  if (slice.start == 0) take_back_loops(code, add);
}

Subject unknown_in(Code& code) { return {std::string(unknown_name), code.counts().name}; }

std::vector<Row> rows_by_function(Slice& slice) {
  Code& code = slice.code;
  std::vector<Row> rows;
  std::unordered_map<std::optional<uint64_t>, size_t> places;  // In `rows`, by entry.
  auto last = places.end();
  for_each_cost(slice, false, [&](const Span& function, uint64_t /*offset*/, const Cost& cost) {
    if (last == places.end() || last->first != function.entry) {
      last = places.try_emplace(function.entry, rows.size()).first;
      if (last->second == rows.size()) rows.push_back({subject_of(code, function), {}});
    }
    rows[last->second].cost.add(cost);
  });
  return rows;
}

std::vector<Row> rows_by_file(Slice& slice) {
  Code& code = slice.code;
  std::map<std::string_view, Cost> files;
  for_each_cost(slice, true, [&](const Span& /*function*/, uint64_t offset, const Cost& cost) {
    const auto source = code.binary().line_at(offset);
    files[source ? source->file : ""].add(cost);
  });
  std::vector<Row> rows;
  rows.reserve(files.size());
  for (const auto& [file, cost] : files) {
    rows.push_back({file.empty() ? unknown_in(code) : Subject{std::string(file)}, cost});
  }
  return rows;
}

std::vector<Row> rows_of(Slice& slice, Grouping by) {
  if (by == Grouping::function) return rows_by_function(slice);
  if (by == Grouping::file) return rows_by_file(slice);
  if (by == Grouping::inlined_function) {
    std::vector<Row> rows = rows_by_function(slice);
    if (slice.start == 0) move_costs_to_inlined(slice.code, rows);
    return rows;
  }
  Row library{{slice.code.counts().name}, {}};
  for_each_cost(slice, false, [&](const Span& /*function*/, uint64_t /*offset*/, const Cost& cost) {
    library.cost.add(cost);
  });
  return {library};
}

// A program often has most of the code that ran, so large binaries are shared out. The first slice
// of each reads its symbols. The others come last, so that they need not wait for that.
std::vector<Slice> slices_of(const FoundCode& found, uint32_t threads) {
  constexpr size_t least_blocks = 16 << 10;
  constexpr size_t slices_per_thread = 3;
  std::vector<Slice> slices;
  found.for_each([&](Code& code) {
    const Tally<Block>& blocks = code.counts().blocks;
    const size_t count =
        threads == 1 ? 1 : std::min(blocks.size() / least_blocks, slices_per_thread * threads);
    slices.push_back({code});
    for (size_t index = 1; index < count; ++index) {
      const auto first = blocks.begin() + static_cast<ptrdiff_t>(index * blocks.size() / count);
      slices.back().end = first->first.first;
      slices.push_back({code, first->first.first});
    }
  });
  std::ranges::stable_sort(slices, {}, [](const Slice& slice) {
    return std::pair(slice.start != 0, ~slice.code.counts().blocks.size());
  });
  return slices;
}

}  // namespace

Subject subject_of(Code& code, const Span& function) {
  if (!function.entry) return unknown_in(code);
  const std::string& library = code.counts().name;
  if (function.symbol == nullptr) {
    return {symbols::name_by_place(library, &code.binary(), *function.entry), library};
  }
  return {code.functions().name(*function.symbol), library,
          std::string(function.symbol->linkage_name), *function.entry};
}

std::vector<Row> find_costs(const FoundCode& code, Grouping by, uint32_t threads) {
  if (by == Grouping::file) threads = 1;  // Debug information is large, and is read under a lock.
  std::vector<Slice> slices = slices_of(code, threads);
  std::vector<std::vector<Row>> parts(slices.size());
  for_each_in_parallel(slices.size(), threads, [&](size_t index) {
    Slice slice = std::move(slices[index]);  // What it has read goes with it.
    parts[index] = rows_of(slice, by);
  });

  const auto hash = [](const Subject* subject) {
    return std::hash<std::string>()(subject->name) + subject->start;
  };
  const auto is_same = [](const Subject* a, const Subject* b) { return *a == *b; };
  size_t count = 0;
  for (const std::vector<Row>& part : parts) count += part.size();
  std::vector<Row> rows;
  rows.reserve(count);
  std::unordered_map<const Subject*, Cost*, decltype(hash), decltype(is_same)> known(count);
  for (std::vector<Row>& part : parts) {
    for (Row& row : part) {
      if (const auto same = known.find(&row.subject); same != known.end()) {
        same->second->add(row.cost);
      } else {
        Row& kept = rows.emplace_back(std::move(row));
        known.emplace(&kept.subject, &kept.cost);
      }
    }
  }
  return rows;
}

}  // namespace iptng::analysis::counts
