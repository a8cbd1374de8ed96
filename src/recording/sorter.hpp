// Sorts more items than fit in memory.
//
// Items gather in a batch, and each full batch is sorted into a run of a Spool. A cursor merges the
// runs. Items with equal keys keep their order.
#pragma once

#include <optional>

#include "recording/spool.hpp"

namespace iptng::recording {

class Sorter {
 public:
  struct Item {
    uint64_t key;
    ByteSpan bytes;
  };

  class Cursor {
   public:
    explicit Cursor(const Sorter& sorter);

    // Its bytes are valid until the next call.
    std::optional<Item> next();

   private:
    struct Run {
      Rows unread;
      Window<Spool> window;
    };

    void enqueue(size_t run);

    std::vector<Run> runs_;
    std::vector<std::pair<uint64_t, size_t>> heap_;  // The next key of each run, and the run.
    std::optional<size_t> last_;                     // The run that is out of the heap.
  };

  // The item is the two parts, joined.
  void add(uint64_t key, ByteSpan first, ByteSpan second = {});

  // Must come between the last item and the first cursor.
  void finish();

 private:
  struct Label {
    uint64_t key;
    uint32_t offset;  // In the batch.
    uint32_t size;
  };

  void write_run();

  std::vector<Label> labels_;
  std::vector<uint8_t> batch_;
  Spool spool_;  // Each item follows its label.
  std::vector<Rows> runs_;
};

}  // namespace iptng::recording
