#include "analysis/calls/inlining.hpp"

#include <algorithm>

#include "x86/instruction.hpp"

namespace iptng::analysis::calls {

Inlining::Position Inlining::at(symbols::Binary& binary, const symbols::FunctionMap::Span& span,
                                const Function& function, uint64_t offset) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = bodies_.try_emplace({&binary, span.start});
  Body& body = known->second;
  if (is_new) body = read(binary, span, function);
  if (body.pieces.empty()) return {};

  // A jump past a prefix is taken for one to its instruction.
  const auto index = static_cast<uint32_t>(
      std::ranges::upper_bound(body.offsets, offset - span.start) - body.offsets.begin() - 1);
  const Piece& piece = std::ranges::upper_bound(body.pieces, index, {}, &Piece::before)[-1];
  return {&piece, index - piece.before};
}

Inlining::Body Inlining::read(symbols::Binary& binary, const symbols::FunctionMap::Span& span,
                              const Function& function) {
  constexpr uint64_t max_size = 8 << 20;  // A replay::Label can count that many instructions.
  if (span.end - span.start > max_size || binary.function_at(span.start) == nullptr) return {};
  const std::vector<uint8_t> code = binary.bytes(span.start, span.end - span.start);
  const pt_exec_mode mode = binary.is_32_bit() ? ptem_32bit : ptem_64bit;

  Body body;
  for (uint32_t at = 0; at < code.size();) {
    const Scope* scope = scope_of(binary, binary.function_at(span.start + at));
    if (name_of_line_)
      scope = scope_of_line(binary, scope,
                            binary.line_at(span.start + at).value_or(symbols::SourceLine{}));
    if (body.pieces.empty() || body.pieces.back().scope != scope) {
      Piece& piece = body.pieces.emplace_back();
      piece.whole = &function;
      piece.scope = scope;
      piece.before = static_cast<uint32_t>(body.offsets.size());
    }
    ++body.pieces.back().instructions;
    body.offsets.push_back(at);
    at += std::max<uint32_t>(x86::decode(std::span(code).subspan(at), mode).size, 1);
  }
  if (std::ranges::none_of(body.pieces, &Piece::scope)) return {};
  for (Piece& piece : body.pieces) piece.first = body.pieces.data();
  mark_entries(body, span.start, span.end);
  return body;
}

// NOLINTNEXTLINE(misc-no-recursion): the reader of DWARF bounds the nesting.
const Scope* Inlining::scope_of(symbols::Binary& binary, const symbols::SourceFunction* source) {
  if (source == nullptr || source->caller == nullptr) return nullptr;
  if (const auto known = scopes_.find(source); known != scopes_.end()) return known->second;
  const Scope* scope = scope_of(binary, source->caller);
  if (name_of_line_ && !source->is_split_body)
    scope = scope_of_line(binary, scope, source->call_site);
  const uint8_t depth = scope != nullptr ? scope->depth : 0;
  if (!source->is_split_body && depth != Scope::max_depth) {
    scope = &stored_.emplace_back(
        Scope{name_of_(binary, *source), scope, static_cast<uint8_t>(depth + 1)});
    entry_offsets_[scope] = source->entry;
  }
  return scopes_[source] = scope;
}

const Scope* Inlining::scope_of_line(symbols::Binary& binary, const Scope* outer,
                                     const symbols::SourceLine& source) {
  const uint8_t depth = outer != nullptr ? outer->depth : 0;
  if (source.line == 0 || depth == Scope::max_depth) return outer;
  const Name name = name_of_line_(binary, source);
  const Scope*& known = lines_[{outer, name}];
  if (known == nullptr) {
    known = &stored_.emplace_back(Scope{name, outer, static_cast<uint8_t>(depth + 1)});
    entry_offsets_[known] = UINT64_MAX;
  }
  return known;
}

// A compiler may name an entry at which none of the copy's code is left. The call then starts at
// the next piece that has some, or else at the first.
void Inlining::mark_entries(Body& body, uint64_t start, uint64_t end) {
  struct Choice {
    Piece* piece;
    bool is_final;
  };
  std::unordered_map<const Scope*, Choice> choices;
  for (Piece& piece : body.pieces) {
    const uint64_t last = start + body.offsets[piece.before + piece.instructions - 1];
    for (const Scope* scope = piece.scope; scope != nullptr; scope = scope->caller) {
      const uint64_t entry = entry_offsets_[scope];
      if (entry < start || entry >= end) continue;
      Choice& choice = choices.try_emplace(scope, Choice{&piece, false}).first->second;
      if (!choice.is_final && last >= entry) choice = {&piece, true};
    }
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): it only sets bits.
  for (const auto& [scope, choice] : choices)
    choice.piece->entries |= uint64_t{1} << (scope->depth - 1);
}

}  // namespace iptng::analysis::calls
