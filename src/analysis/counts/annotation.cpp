#include "analysis/counts/annotation.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/calls/no_match.hpp"
#include "analysis/counts/costs.hpp"
#include "analysis/counts/execution.hpp"
#include "disassembly/disassembler.hpp"

namespace iptng::analysis::counts {
namespace {

using Parts = std::vector<symbols::FunctionMap::Span>;  // Of one function.

class Annotator {
 public:
  Annotator(const FoundCode& found, bool intel_syntax) : formatter_(!intel_syntax) {
    found.for_each([&](Code& code) { binaries_.emplace_back(code, code.functions_that_ran()); });
  }

  // Debug information is large, so inlined copies are looked for only where some are to be
  // expected.
  void add(const std::string& pattern) {
    bool is_found = false;
    for (auto& [code, functions] : binaries_) {
      bool is_also_inlined = false;
      for (const auto& [entry, parts] : functions) {
        if (!matches(code, parts.front(), pattern)) continue;
        is_found = true;
        add_function(code, parts);
        const symbols::SourceFunction* const source = code.binary().function_at(entry);
        is_also_inlined |= source != nullptr && source->outermost().is_also_inlined;
      }
      if (is_also_inlined) add_copies(code, functions, pattern);
    }
    if (is_found) return;
    for (auto& [code, functions] : binaries_) is_found |= add_copies(code, functions, pattern);
    if (!is_found) result.complaints.push_back(explain_no_match(pattern));
  }

  Annotations result;

 private:
  static bool matches(Code& code, const symbols::FunctionMap::Span& span,
                      const std::string& pattern) {
    return span.symbol != nullptr ? code.functions().matches(*span.symbol, pattern)
                                  : symbols::matches(subject_of(code, span).name, pattern);
  }

  void add_function(Code& code, const Parts& parts) {
    const symbols::FunctionMap::Span& first = parts.front();
    const std::string name = subject_of(code, first).name;
    if (!shown_.emplace(&code, *first.entry, nullptr).second) return;
    if (!code.has_bytes()) {
      return result.complaints.push_back(fmt::format(
          "'{}' ran in {}, which is no binary that can be disassembled", name, code.counts().name));
    }
    Annotation& function = result.functions.emplace_back(Annotation{name, "", code.counts().name});
    function.calls =
        Execution(code, first.start, first.end).entries(*first.entry, first.end - first.start);
    add_instructions(code, parts, nullptr, function);
  }

  // Returns whether any has run.
  bool add_copies(Code& code, const std::map<uint64_t, Parts>& functions,
                  const std::string& pattern) {
    bool is_found = false;
    std::set<const symbols::SourceFunction*> seen;
    for (const auto& [entry, parts] : functions) {
      if (!code.has_bytes() || code.binary().function_at(entry) == nullptr) continue;
      std::map<std::pair<uint64_t, std::string>, const symbols::SourceFunction*> copies;
      for (const auto& span : parts) {
        const Execution execution(code, span.start, span.end);
        for (const Execution::Instruction& each : execution.instructions()) {
          for (const auto* copy = code.binary().function_at(each.offset);
               copy != nullptr && copy->caller != nullptr && seen.insert(copy).second;
               copy = copy->caller) {
            const std::string name = code.binary().name_of(*copy);
            if (!copy->is_split_body && calls::is_meant_by(*copy, name, pattern))
              copies.try_emplace({copy->entry, name}, copy);
          }
        }
      }
      for (const auto& [key, copy] : copies) {
        is_found = true;
        if (!shown_.emplace(&code, entry, copy).second) continue;
        add_instructions(
            code, parts, copy,
            result.functions.emplace_back(
                Annotation{key.second, subject_of(code, parts.front()).name, code.counts().name}));
      }
    }
    return is_found;
  }

  // With a `copy`, only those that belong to it.
  void add_instructions(Code& code, const Parts& parts, const symbols::SourceFunction* copy,
                        Annotation& function) {
    for (const auto& span : parts) {
      const Execution execution(code, span.start, span.end);
      const std::vector<uint8_t> bytes =
          code.binary().bytes(span.start, span.end - span.start + pt_max_insn_size);

      // A jump past a prefix reaches an instruction that a walk from the start does not.
      std::map<uint64_t, Execution::Instruction> all;
      code.for_each_instruction(span, [&](uint64_t offset, const x86::Instruction& decoded) {
        all[offset] = {offset, 0, decoded};
      });
      for (const Execution::Instruction& each : execution.between(span.start, span.end))
        all[each.offset] = each;

      for (const auto& [offset, each] : all) {
        const symbols::SourceFunction* const innermost = code.binary().function_at(offset);
        const symbols::SourceFunction* around = innermost;
        while (around != nullptr && around != copy) around = around->caller;
        if (around != copy || offset - span.start >= bytes.size()) continue;

        AnnotatedInstruction& added = function.instructions.emplace_back();
        added.offset = offset;
        added.address = code.binary().address_of(offset).value_or(offset);
        added.text = formatter_.text(std::span(bytes).subspan(offset - span.start), code.mode(),
                                     added.address);
        added.count = each.count;
        add_targets(code, execution, each, *span.entry, added);
        if (const auto source = code.binary().line_at(offset)) {
          added.file = source->file;
          added.line = source->line;
        }
        if (innermost != nullptr && innermost != copy && innermost->caller != nullptr &&
            !innermost->is_split_body) {
          added.inlined = code.binary().name_of(*innermost);
        }
      }
    }
  }

  static void add_targets(Code& code, const Execution& execution,
                          const Execution::Instruction& branch, uint64_t entry,
                          AnnotatedInstruction& annotated) {
    using enum x86::Successor;
    const auto name_at = [&](uint64_t offset) {
      const auto span = code.functions().at(offset);
      const uint64_t address = code.binary().address_of(offset).value_or(offset);
      return span.entry == offset ? subject_of(code, span).name : fmt::format("{:#x}", address);
    };
    const auto targets = execution.targets_of(branch);
    const x86::Successor successor = branch.decoded.successor;
    if (successor == conditional) annotated.taken = targets.empty() ? 0 : targets.front().second;
    if (successor == direct || successor == conditional) {
      const uint64_t target = branch.decoded.target(branch.offset);
      const auto span = code.functions().at(target);
      if (span.entry == target && (target != entry || branch.decoded.iclass == ptic_call))
        annotated.text += " <" + name_at(target) + '>';
      return;
    }
    for (const auto& [target, count] : targets)
      annotated.targets.push_back({name_at(target), count});
    std::ranges::stable_sort(annotated.targets, std::greater(),
                             &AnnotatedInstruction::Target::count);
  }

  std::string explain_no_match(const std::string& pattern) {
    calls::NearNames near(pattern);
    for (auto& [code, functions] : binaries_) {
      for (const symbols::Symbol& symbol : code.symbols().all()) {
        if (code.functions().matches(symbol, pattern)) {
          return fmt::format("'{}' is in {}, but does not run in the selected trace", pattern,
                             without_folder(code.counts().name));
        }
        if (functions.contains(symbol.start)) near.consider(code.functions(), symbol);
      }
    }
    std::string text = fmt::format("no function that ran is named '{}'", pattern);
    if (const std::string names = near.text(); !names.empty()) text += "; the nearest: " + names;
    return text;
  }

  disassembly::Formatter formatter_;
  std::deque<std::pair<Code, std::map<uint64_t, Parts>>> binaries_;
  std::set<std::tuple<const Code*, uint64_t, const symbols::SourceFunction*>> shown_;
};

}  // namespace

Annotations annotate(const FoundCode& found, const std::vector<std::string>& patterns,
                     bool intel_syntax) {
  Annotator annotator(found, intel_syntax);
  for (const std::string& pattern : patterns) annotator.add(pattern);
  return std::move(annotator.result);
}

}  // namespace iptng::analysis::counts
