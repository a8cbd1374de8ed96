#include "bulk/tally.hpp"

namespace iptng::bulk {

uint32_t Tally::find_or_add(const Asid& asid) {
  if (const auto known = indices_.find(asid); known != indices_.end()) return known->second;
  if (spaces_.size() == spaces_.capacity()) spaces_.reserve(2 * spaces_.size() + 1);
  const uint32_t index = indices_[asid] = static_cast<uint32_t>(spaces_.size());
  spaces_.push_back({asid});  // It cannot fail now, so the two lists stay in step.
  return index;
}

void Tally::add_problem(const Asid& asid, iptng_problem problem) {
  problem.space = space(asid);
  ++(problem.error != 0 ? spaces_[problem.space].errors : spaces_[problem.space].gaps);
  if (problems_.size() < IPTNG_MAX_PROBLEMS) problems_.push_back(problem);
}

void Tally::absorb(Tally& other) {
  other.sort();
  for (const Space& theirs : other.spaces_) {
    const uint32_t index = space(theirs.asid);
    spaces_[index].errors += theirs.errors;
    spaces_[index].gaps += theirs.gaps;
  }
  sort_spaces();  // So that their rows stay in order with our indices.
  for (auto& block : other.blocks_.rows()) block.space = space(other.spaces_[block.space].asid);
  for (auto& edge : other.edges_.rows()) edge.space = space(other.spaces_[edge.space].asid);
  blocks_.merge(other.blocks_);
  edges_.merge(other.edges_);
  absorb_problems(other);
  other.clear();
}

void Tally::absorb_problems(Tally& other) {
  if (other.problems_.empty()) return;
  for (auto& problem : other.problems_) problem.space = space(other.spaces_[problem.space].asid);
  std::vector<iptng_problem> all(problems_.size() + other.problems_.size());
  const auto place = [](const auto& problem) { return std::pair(problem.trace, problem.offset); };
  std::ranges::merge(problems_, other.problems_, all.begin(), {}, place, place);
  all.resize(std::min<size_t>(all.size(), IPTNG_MAX_PROBLEMS));
  problems_ = std::move(all);
}

void Tally::sort() {
  sort_spaces();
  sort_blocks();
  sort_edges();
}

void Tally::sort_spaces() {
  if (std::ranges::is_sorted(spaces_, {}, &Space::asid)) return;
  std::vector<uint32_t> ranks(spaces_.size());
  uint32_t rank = 0;
  for (auto& [asid, index] : indices_) {
    ranks[index] = rank;
    index = rank++;
  }
  std::ranges::sort(spaces_, {}, &Space::asid);
  for (iptng_block_count& block : blocks_.rows()) block.space = ranks[block.space];
  for (iptng_edge_count& edge : edges_.rows()) edge.space = ranks[edge.space];
  for (iptng_problem& problem : problems_) problem.space = ranks[problem.space];
}

void Tally::clear() {
  spaces_.clear();
  indices_.clear();
  blocks_.clear();
  edges_.clear();
  problems_.clear();
}

}  // namespace iptng::bulk
