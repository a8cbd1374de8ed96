#include "analysis/profiles/sample_profile.hpp"

#include "analysis/counts/execution.hpp"

namespace iptng::analysis::profiles {
namespace {

using counts::Execution;
using symbols::SourceFrame;

// Clang packs several numbers into a discriminator. This takes the next off its low end.
uint32_t take_component(uint32_t& packed) {
  const uint32_t bits = packed;
  const bool is_long = (bits & 0x40) != 0;
  packed >>= (bits & 1) != 0 ? 1 : is_long ? 14 : 7;
  if ((bits & 1) != 0) return 0;
  return (bits >> 1 & 0x1f) + (is_long ? 32 * (bits >> 7 & 0x7f) : 0);
}

// How many turns of a loop one turn of its unrolled or vectorised code stands for.
uint64_t duplication_factor(uint32_t packed) {
  take_component(packed);
  return std::max(take_component(packed), 1U);
}

class ProfileMaker {
 public:
  ProfileMaker(counts::Code& code, Compiler compiler)
      : code_(code), binary_(code.binary()), is_gcc_(compiler == Compiler::gcc) {}

  // LLVM takes the greatest count among the clones of a function. Their sum serves GCC better.
  SampleProfile make() {
    for (const auto& [entry, parts] : code_.functions_that_ran()) {
      SampleProfile clone;
      for (const auto& span : parts) add(span, is_gcc_ ? clone : profile_);
      for (const auto& [name, instance] : clone) profile_[name].add(instance);
    }
    return std::move(profile_);
  }

 private:
  void add(const symbols::FunctionMap::Span& span, SampleProfile& profile) {
    if (binary_.function_at(span.start) == nullptr) return;
    const Execution execution(code_, span.start, span.end);
    // Code that has not run gets a count of 0. Without one, the compiler would know nothing of it.
    code_.for_each_instruction(span, [&](uint64_t offset, const x86::Instruction& decoded) {
      const std::vector<SourceFrame> frames = binary_.frames_at(offset);
      if (frames.empty()) return;
      const Execution::Instruction* const ran = execution.find(offset);
      const uint64_t count = ran != nullptr ? ran->count : 0;

      Instance* instance = &profile[name_of(*frames.back().function)];
      if (offset == frames.back().function->entry)
        instance->entries += is_gcc_ ? execution.entries(offset, span.end - offset) : count;
      for (size_t depth = frames.size() - 1;; --depth) {
        instance->total += count * decoded.size;
        if (depth == 0) break;
        instance =
            &instance->inlined[{position_of(frames[depth]), name_of(*frames[depth - 1].function)}];
      }
      Instance::Line& line = instance->lines[position_of(frames[0])];
      line.count = std::max(
          line.count, count * (is_gcc_ ? 1 : duplication_factor(frames[0].source.discriminator)));
      if (ran != nullptr) add_targets(execution, *ran, line);
    });
  }

  void add_targets(const Execution& execution, const Execution::Instruction& branch,
                   Instance::Line& line) {
    if (is_gcc_ && branch.decoded.successor != x86::Successor::indirect) return;
    for (const auto& [target, count] : execution.targets_of(branch)) {
      const symbols::SourceFunction* const callee = binary_.function_at(target);
      if (callee != nullptr && callee->outermost().entry == target)
        line.targets[name_of(callee->outermost())] += count;
    }
    uint64_t calls = 0;
    for (const auto& [name, count] : line.targets) calls += count;
    line.count = std::max(line.count, calls);
  }

  // GCC 12 finds nothing that has a discriminator.
  [[nodiscard]] Instance::Position position_of(const SourceFrame& frame) const {
    uint32_t packed = frame.source.discriminator;
    return {(frame.source.line - frame.function->declared.line) & 0xffff,
            is_gcc_ ? 0 : take_component(packed)};
  }

  // GCC's debug information has no mangled name for a local function, but its symbol does.
  std::string name_of(const symbols::SourceFunction& function) {
    std::string_view name = function.linkage_name;
    if (!is_gcc_)
      return std::string(name.substr(0, std::min(name.find(".llvm."), name.find(".part."))));
    if (function.caller == nullptr && name == function.name) {
      const symbols::Symbol* const symbol = code_.functions().at(function.entry).symbol;
      if (symbol != nullptr && symbol->linkage_name.starts_with("_Z")) name = symbol->linkage_name;
    }
    return std::string(name.substr(0, name.find('.')));
  }

  counts::Code& code_;
  symbols::Binary& binary_;
  bool is_gcc_;
  SampleProfile profile_;
};

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): the reader of DWARF bounds the nesting.
void Instance::add(const Instance& more) {
  entries += more.entries;
  total += more.total;
  for (const auto& [position, line] : more.lines) {
    lines[position].count += line.count;
    for (const auto& [name, count] : line.targets) lines[position].targets[name] += count;
  }
  for (const auto& [call, instance] : more.inlined) inlined[call].add(instance);
}

SampleProfile make_sample_profile(counts::Code& code, Compiler compiler) {
  SampleProfile profile = ProfileMaker(code, compiler).make();
  if (const auto missing = code.binary().missing_debug_files(); !missing.empty()) {
    fail("{} needs {} for its debug information, and that is not found", code.counts().name,
         missing.front());
  }
  if (profile.empty()) {
    fail("{} has no debug information for the code that ran; build it with {}", code.counts().name,
         compiler == Compiler::llvm ? "-g or -gline-tables-only, and -fdebug-info-for-profiling"
                                    : "-g");
  }
  return profile;
}

}  // namespace iptng::analysis::profiles
