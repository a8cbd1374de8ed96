// The input as the counter needs it, be it a perf.data file or a raw trace.
#pragma once

#include <iptng/bulk.h>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "common/program.hpp"
#include "iptng/counts/counts.hpp"
#include "iptng/counts/fingerprint.hpp"

namespace iptng::tools::counts {

class Recording {
 public:
  // Trace without a gap. Laid end to end, the stretches are what shards divide.
  struct Stretch {
    uint64_t start = 0;  // In that row.
    uint64_t size = 0;
    uint32_t queue = 0;
    uint64_t index = 0;  // In the queue.
  };

  // Part of a stretch, ready for the counter.
  struct Window {
    pt_config config{};  // With the trace around the part too.
    uint64_t begin = 0;  // The part, in that trace. It is empty if there is nothing to count.
    uint64_t end = 0;
    std::span<const iptng_switch> switches;
  };

  // Code that was mapped. It lasts as long as the Recording.
  struct File {
    std::string name;
    std::string path;  // Empty if there is no file.
    Dso::Status status = Dso::Status::found;
    bool is_kernel = false;  // As in BinaryCounts.
  };

  struct Location {
    const File* file = nullptr;  // Null if nothing was mapped there.
    uint64_t offset = 0;
  };

  virtual ~Recording() = default;

  [[nodiscard]] std::span<const Stretch> stretches() const { return stretches_; }
  [[nodiscard]] uint64_t size() const {
    return stretches_.empty() ? 0 : stretches_.back().start + stretches_.back().size;
  }

  // `position` is below size().
  [[nodiscard]] const Stretch& stretch_with(uint64_t position) const {
    return std::ranges::upper_bound(stretches_, position, {}, &Stretch::start)[-1];
  }

  // Fills `bytes`, from `offset` in the stretch. Threads may call it at once.
  virtual void read(const Stretch& stretch, uint64_t offset, std::span<uint8_t> bytes) const = 0;

  [[nodiscard]] virtual pt_image* image() const = 0;

  // Also adds the code that the stretch needs to the image. The result lasts until the next call.
  virtual Window load(const Stretch& stretch, uint64_t offset, uint64_t size, uint32_t threads) = 0;

  // Whether a window takes no memory of its own, as long as release() is called now and then.
  [[nodiscard]] virtual bool is_mapped() const { return false; }
  virtual void release() const {}

  // `cr3` is that of the counter's address space.
  virtual Location locate(uint64_t cr3, uint64_t address) = 0;

  // Adds what is known to be lost or damaged without decoding.
  virtual void add_losses(Counts& counts) const = 0;

  // Adds what tells this run from others besides the bytes of its trace, and what it is decoded
  // with.
  virtual void describe(Fingerprint& run, Fingerprint& setup) = 0;

 protected:
  void add_stretch(uint64_t stretch_size, uint32_t queue = 0, uint64_t index = 0) {
    if (stretch_size != 0) stretches_.push_back({size(), stretch_size, queue, index});
  }

 private:
  std::vector<Stretch> stretches_;
};

std::unique_ptr<Recording> open_raw_recording(const Program& program, const InputSettings& input);
std::unique_ptr<Recording> open_perf_recording(const InputSettings& input);

}  // namespace iptng::tools::counts
