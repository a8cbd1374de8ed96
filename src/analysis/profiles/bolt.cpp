// BOLT's pre-aggregated input: the branches that were taken, and the ranges that ran between them.
//
// Counts say how often each instruction led to the next, but not where each range began. BOLT only
// adds up the steps within ranges, so any ranges with the same sums will do. These end the range
// that began last first.
#include <fmt/format.h>

#include "analysis/counts/execution.hpp"
#include "analysis/profiles/compiler_formats.hpp"
#include "elf/elf_file.hpp"

namespace iptng::analysis::profiles {
namespace {

class BoltWriter {
 public:
  explicit BoltWriter(counts::Code& code) : code_(code), execution_(code) {}

  std::string write() {
    for (const auto& span : code_.spans_that_ran()) {
      if (span.symbol == nullptr || span.symbol->kind == symbols::Symbol::Kind::stub) continue;
      const auto instructions = execution_.between(span.start, span.end);
      for (const Instruction& each : instructions) add_branches(each);
      // Every program has these two from the C runtime. BOLT cannot follow their indirect jumps,
      // and would report their ranges as mismatched.
      const std::string_view name = span.symbol->linkage_name;
      if (name != "register_tm_clones" && name != "deregister_tm_clones") add_ranges(instructions);
      if (const Instruction* const first = execution_.find(span.start);
          first != nullptr && !span.is_cold_part) {
        unexplained_[span.start] += first->count;
      }
    }
    for (const auto& [offset, count] : unexplained_) {
      if (static_cast<int64_t>(count) > 0)
        text_ += fmt::format("B X:0 {:x} {} 0\n", address_of(offset), count);
    }
    return std::move(text_);
  }

 private:
  using Instruction = counts::Execution::Instruction;

  struct Open {
    uint64_t start;
    uint64_t count;
    bool is_return;
  };

  uint64_t address_of(uint64_t offset) { return code_.binary().address_of(offset).value_or(0); }

  void add_branches(const Instruction& branch) {
    uint64_t known = 0;
    for (const auto& [target, count] : execution_.targets_of(branch)) {
      text_ +=
          fmt::format("B {:x} {:x} {} 0\n", address_of(branch.offset), address_of(target), count);
      unexplained_[target] -= count;
      known += count;
    }
    if (branch.decoded.successor == x86::Successor::indirect && !branch.decoded.is_far_transfer() &&
        known < branch.count) {
      text_ += fmt::format("B {:x} X:0 {} 0\n", address_of(branch.offset), branch.count - known);
    }
  }

  void add_ranges(std::span<const Instruction> instructions) {
    const Instruction* last = nullptr;
    for (const Instruction& each : instructions) {
      uint64_t carried = 0;
      uint64_t returns = 0;
      if (last != nullptr && last->decoded.following(last->offset) == each.offset &&
          last->decoded.iclass != ptic_jump) {
        const uint64_t steps =
            std::min({execution_.arc(last->offset, each.offset), last->count, each.count});
        (last->decoded.iclass == ptic_call ? returns : carried) = steps;
      }
      if (last != nullptr) close(last->offset, last->count - carried);
      if (returns != 0) open_.push_back({each.offset, returns, true});
      if (each.count != carried + returns)
        open_.push_back({each.offset, each.count - carried - returns, false});
      last = &each;
    }
    if (last != nullptr) close(last->offset, last->count);
  }

  void close(uint64_t end, uint64_t count) {
    while (count != 0) {
      Open& range = open_.back();
      const uint64_t part = std::min(count, range.count);
      text_ += fmt::format("{} {:x} {:x} {}\n", range.is_return ? 'f' : 'F',
                           address_of(range.start), address_of(end), part);
      count -= part;
      if ((range.count -= part) == 0) open_.pop_back();
    }
  }

  counts::Code& code_;
  counts::Execution execution_;
  std::vector<Open> open_;
  std::map<uint64_t, uint64_t>
      unexplained_;  // Entries of functions, less the branches there. It wraps.
  std::string text_;
};

}  // namespace

std::string bolt_profile(counts::Code& code) {
  if (elf::ElfFile(code.path()).section(".rela.text") == nullptr) {
    fail(
        "{} has no relocations, which BOLT needs; link it with -Wl,-q (--emit-relocs), and do not "
        "strip it",
        code.counts().name);
  }
  return BoltWriter(code).write();
}

}  // namespace iptng::analysis::profiles
