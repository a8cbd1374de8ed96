#include "analysis/counts/shard_check.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace iptng::analysis::counts {
namespace {

// A longer gap is given as a range.
constexpr uint64_t max_listed_in_a_row = 8;

}  // namespace

void ShardCheck::add(const std::string& file, const Origin& origin) {
  const auto [index, is_new] =
      indices_.try_emplace({origin.trace, origin.setup, origin.part.total}, runs_.size());
  if (is_new) runs_.push_back({origin, {}});

  const auto [first, is_first] = runs_[index->second].files.try_emplace(origin.part.number, file);
  if (is_first) return;
  repeats_.push_back(fmt::format("{} is repeated: shard {}/{} of {} came from {} already", file,
                                 origin.part.number, origin.part.total, origin.input,
                                 first->second));
}

// As "shards 2/20, 4/20 to 19/20 of perf.data are missing".
std::string ShardCheck::Run::missing() const {
  const uint64_t total = origin.part.total;
  std::vector<std::string> gaps;
  uint64_t next = 1;
  const auto skip_to = [&](uint64_t present) {
    if (present - next > max_listed_in_a_row) {
      gaps.push_back(fmt::format("{0}/{2} to {1}/{2}", next, present - 1, total));
    } else {
      for (; next < present; ++next) gaps.push_back(fmt::format("{}/{}", next, total));
    }
    next = present + 1;
  };
  for (const auto& [number, file] : files) skip_to(number);
  skip_to(total + 1);

  const bool is_one = files.size() + 1 == total;
  return fmt::format("{} {} of {} {} missing", is_one ? "shard" : "shards", fmt::join(gaps, ", "),
                     origin.input, is_one ? "is" : "are");
}

std::string ShardCheck::Run::difference_from(const Run& other) const {
  if (origin.trace != other.origin.trace) {
    return fmt::format("it is part of another trace ({}) than {}", origin.input,
                       other.first_file());
  }
  if (origin.setup != other.origin.setup) {
    return fmt::format("it was decoded with other code or options than {}", other.first_file());
  }
  return fmt::format("it is one of {} parts, and {} one of {}", origin.part.total,
                     other.first_file(), other.origin.part.total);
}

std::vector<std::string> ShardCheck::complaints() const {
  std::vector<std::string> lines = repeats_;

  // What the user most likely meant comes first: whole runs, then by shards, then the earliest.
  std::vector<const Run*> ranking;
  ranking.reserve(runs_.size());
  for (const Run& run : runs_) ranking.push_back(&run);
  std::ranges::sort(ranking, std::greater{}, [&](const Run* run) {
    return std::tuple(run->is_whole(), run->files.size(), runs_.data() - run);
  });

  std::map<uint64_t, const Run*> meant;  // By trace.
  for (const Run* const run : ranking) {
    const auto [best, is_best] = meant.try_emplace(run->origin.trace, run);
    if (is_best && run->is_whole()) continue;

    // A run that has most of its shards is not a stray, but short of the rest.
    const bool is_stray = run != ranking[0] && 2 * run->files.size() <= run->origin.part.total;
    for (const auto& [number, file] : run->files) {
      if (run->is_whole()) {
        lines.push_back(fmt::format("{} is repeated: the same trace is counted by the run of {}",
                                    file, best->second->first_file()));
      } else if (is_stray || !is_best) {
        lines.push_back(fmt::format("{} is foreign: {}", file,
                                    run->difference_from(is_best ? *ranking[0] : *best->second)));
      }
    }
    if (is_best) lines.push_back(run->missing());
  }
  return lines;
}

}  // namespace iptng::analysis::counts
