#include "analysis/diff/parting.hpp"

#include <algorithm>

namespace iptng::analysis::diff {
namespace {

constexpr uint64_t chunk_size = 1024;
constexpr size_t max_candidates = 32;  // Of the threads that differ, the earliest are looked at.
constexpr size_t max_frames = 64;

struct Digest {
  struct Chunk {
    uint64_t hash = 0;
    uint64_t time = 0;  // Of its first turn.
  };

  void add(const Turn& turn) {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    if (turns++ % chunk_size == 0) chunks.push_back({0, turn.time});
    uint64_t& hash = chunks.back().hash;
    for (const uint64_t word : {turn.source, turn.target})
      hash = std::rotl((hash ^ word) * odd, 29) + 1;
  }

  std::vector<Chunk> chunks;
  uint64_t turns = 0;
};

using Digests = std::map<uint32_t, Digest>;  // By NamedThread::number.

Digests digests_of(const Pass& run) {
  Digests digests;
  run([&](const Turn& turn, const listing::ThreadStack& /*stack*/) {
    digests[turn.view.thread->number].add(turn);
  });
  return digests;
}

// A pair of threads, and the first chunk in which they differ.
struct Candidate {
  std::array<uint32_t, 2> threads;
  uint64_t first_turn;
  uint64_t time;
  std::array<std::vector<Parting::Way>, 2> ways{};
};

std::vector<Candidate> candidates_in(const Digests& first, const Digests& second) {
  std::vector<Candidate> candidates;
  for (auto a = first.begin(), b = second.begin(); a != first.end() && b != second.end();
       ++a, ++b) {
    const auto& chunks = a->second.chunks;
    const auto [ours, theirs] = std::ranges::mismatch(chunks, b->second.chunks, {},
                                                      &Digest::Chunk::hash, &Digest::Chunk::hash);
    if (ours == chunks.end() && theirs == b->second.chunks.end()) continue;
    candidates.push_back({{a->first, b->first},
                          static_cast<uint64_t>(ours - chunks.begin()) * chunk_size,
                          (ours != chunks.end() ? *ours : chunks.back()).time});
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::time);
  return candidates;
}

void collect_ways(const Pass& run, size_t side, std::vector<Candidate>& candidates) {
  std::map<uint32_t, std::pair<Candidate*, uint64_t>> threads;  // With their turns so far.
  for (Candidate& each : candidates) threads[each.threads[side]] = {&each, 0};
  run([&](const Turn& turn, const listing::ThreadStack& stack) {
    const auto found = threads.find(turn.view.thread->number);
    if (found == threads.end()) return;
    auto& [candidate, turns] = found->second;
    if (turns++ - candidate->first_turn >= chunk_size) return;
    stack.get_chain(turn.branch.from, max_frames,
                    candidate->ways[side].emplace_back(Parting::Way{turn, {}}).stack);
  });
}

// Both runs have come from one place, and gone straight on. So of two branches in the same code,
// the earlier is a condition that only one of them has met.
void classify(Parting& parting) {
  constexpr uint64_t max_distance = 1 << 20;
  const auto& [a, b] = parting.ways;
  const auto is_gap = [](const std::optional<Parting::Way>& way) {
    return way && way->turn.source == Turn::gap;
  };
  if (is_gap(a) || is_gap(b)) {
    parting.kind = Parting::Kind::gap;
    parting.decider = is_gap(a) ? 0 : 1;
  } else if (!a || !b) {
    parting.kind = Parting::Kind::end;
    parting.decider = a ? 0 : 1;
  } else if (a->turn.source == b->turn.source) {
    parting.kind = Parting::Kind::target;
  } else {
    const size_t earlier = a->turn.source < b->turn.source ? 0 : 1;
    const Turn& first = parting.ways[earlier]->turn;
    if ((first.branch.flags & listing::flag::conditional) == 0 ||
        parting.ways[1 - earlier]->turn.source - first.source > max_distance)
      return;
    parting.kind = Parting::Kind::condition;
    parting.decider = earlier;
  }
}

Parting parting_in(const Candidate& candidate) {
  const auto& [a, b] = candidate.ways;
  size_t equal = 0;
  while (equal < std::min(a.size(), b.size()) && a[equal].turn.is_same(b[equal].turn)) ++equal;
  Parting parting;
  parting.equal_turns = candidate.first_turn + equal;
  if (equal < a.size()) parting.ways[0] = a[equal];
  if (equal < b.size()) parting.ways[1] = b[equal];
  classify(parting);
  return parting;
}

}  // namespace

Comparison compare(const std::array<Pass, 2>& runs) {
  const Digests first = digests_of(runs[0]);
  const Digests second = digests_of(runs[1]);
  std::vector<Candidate> candidates = candidates_in(first, second);
  Comparison comparison{std::nullopt, {first.size(), second.size()}, candidates.size()};
  if (candidates.empty()) return comparison;

  if (candidates.size() > max_candidates)
    candidates.erase(candidates.begin() + max_candidates, candidates.end());
  for (size_t side = 0; side < runs.size(); ++side) collect_ways(runs[side], side, candidates);
  const auto time_of = [](const Parting& each) {
    return each.ways[0] ? each.ways[0]->turn.time : UINT64_MAX;
  };
  for (const Candidate& candidate : candidates) {
    Parting parting = parting_in(candidate);
    if (!parting.ways[0] && !parting.ways[1]) continue;  // A file has changed between the passes.
    if (!comparison.parting || time_of(parting) < time_of(*comparison.parting))
      comparison.parting = std::move(parting);
  }
  return comparison;
}

}  // namespace iptng::analysis::diff
