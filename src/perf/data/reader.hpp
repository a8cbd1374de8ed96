// A recording, and the views of it that a caller has asked for so far.
#pragma once

#include "perf/data/merger.hpp"
#include "perf/data/spaces.hpp"

namespace iptng::perf {

// Queues are given by their number, and all numbers must be valid.
class Reader {
 public:
  Reader(Input input, const iptng_perf_options& options) : recording(std::move(input), options) {}

  Merger& start_merger() { return merger ? *merger : merger.emplace(recording); }
  Spaces& spaces() { return spaces_ ? *spaces_ : spaces_.emplace(recording); }
  [[nodiscard]] const Queues& queues() const { return recording.contents.queues; }

  [[nodiscard]] iptng_perf_buffer describe_buffer(uint32_t queue, uint64_t index) const;
  iptng_perf_buffer load_buffer(uint32_t queue, uint64_t index);
  std::span<uint8_t> load_stretch(uint32_t queue, uint64_t index);
  void release(uint32_t queue) { loaded_.erase(queue); }

  void configure(uint32_t queue, pt_config& config);
  void fill_image(uint32_t queue, pt_image* image);

  Recording recording;
  std::optional<Merger> merger;

 private:
  std::optional<uint64_t> address_of(const Filter& filter, uint32_t queue);

  std::optional<Spaces> spaces_;
  std::map<uint32_t, MappedBytes> loaded_;
};

}  // namespace iptng::perf
