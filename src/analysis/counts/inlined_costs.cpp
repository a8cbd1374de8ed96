#include "analysis/counts/inlined_costs.hpp"

#include "analysis/calls/inlining.hpp"
#include "analysis/counts/execution.hpp"

namespace iptng::analysis::counts {

void move_costs_to_inlined(Code& code, std::vector<Row>& rows) {
  if (!code.has_bytes()) return;
  std::map<std::string, Row> by_symbol;
  std::unordered_map<calls::Name, Cost*> costs;
  calls::Inlining inlining([&](symbols::Binary& binary, const symbols::SourceFunction& function) {
    const auto [known, is_new] = by_symbol.try_emplace(std::string(function.linkage_name));
    Row& row = known->second;
    if (is_new) row.subject = {binary.name_of(function), code.counts().name, known->first, 0, true};
    costs.emplace(&known->first, &row.cost);
    return &known->first;
  });

  for (const auto& span : code.spans_that_ran()) {
    const auto piece_at = [&](uint64_t offset) {
      const bool is_inside = span.start <= offset && offset < span.end;
      return is_inside ? inlining.at(code.binary(), span, calls::unknown_code, offset).piece
                       : nullptr;
    };
    if (piece_at(span.start) == nullptr) continue;

    // A call starts each time that its first piece is reached from outside the inlined copy.
    const auto add_calls = [&](const calls::Piece* from, const calls::Piece* to, uint64_t count) {
      if (to == nullptr || to->entries == 0) return;
      for (const calls::Scope* scope = to->scope; scope != nullptr; scope = scope->caller) {
        if (to->starts(*scope) && (from == nullptr || from->is_in(*scope)))
          costs[scope->name]->calls += count;
      }
    };
    const Execution execution(code, span.start, span.end);
    uint64_t moved = 0;
    for (const auto& [offset, count, decoded] : execution.between(span.start, span.end)) {
      const calls::Piece* const piece = piece_at(offset);
      if (piece->scope == nullptr) continue;
      costs[piece->scope->name]->instructions += count;
      moved += count;
      add_calls(nullptr, piece, count);
    }
    for (const auto& [arc, count] : execution.arcs()) {
      if (const calls::Piece* const from = piece_at(arc.from))
        add_calls(from, piece_at(arc.to), -count);
    }
    rows.push_back({subject_of(code, span), {-moved, 0}});
  }
  for (auto& [symbol, row] : by_symbol) {
    if (row.cost.instructions != 0 || row.cost.calls != 0) rows.push_back(std::move(row));
  }
}

}  // namespace iptng::analysis::counts
