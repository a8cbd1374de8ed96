// Who ran when, for decoders that take a whole queue at once and know nothing of sideband.
//
// A *space* is a process for as long as none of its code is displaced. Its mappings only grow, so
// those at its end serve for all of it. Each queue gets a list of *turns*: from when on which space
// ran. One replay of the sideband finds both.
#pragma once

#include "api/image_code.hpp"
#include "recording/recording.hpp"

namespace iptng::api {

class Spaces {
 public:
  Spaces(Recording& recording, bool is_timed);

  [[nodiscard]] size_t size() const { return rows_.size(); }

  // Valid until the next call.
  const iptng_perf_space& describe(size_t space);

  void add_code(size_t space, pt_image* image, const pt_asid* asid);

  // Returns how many there were.
  [[nodiscard]] size_t read_turns(size_t queue, uint64_t first,
                                  std::span<iptng_perf_turn> turns) const;

  // Those that ran in a queue, in the order of their last turns.
  [[nodiscard]] std::vector<size_t> of_queue(size_t queue) const;

  [[nodiscard]] std::vector<Mapping> mappings_of(size_t space) const;

 private:
  class Builder;

  struct Space {
    int32_t pid;
    std::array<char, 64> comm;
    Rows mappings;
  };

  Recording& recording_;
  ImageCode code_;
  Table<Space> spaces_;         // In the order in which they end.
  std::vector<uint64_t> rows_;  // By number.
  Table<Mapping> mappings_;
  Table<iptng_perf_turn> turns_;
  std::vector<Rows> turns_by_queue_;

  iptng_perf_space described_{};
  Space described_space_{};
  std::vector<Mapping> described_mappings_;
};

}  // namespace iptng::api
