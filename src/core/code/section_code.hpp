// The runs of a section. They live with its contents, so all decoders that share the section share
// them, and the section cache's limit counts them.
//
// One section can sit at several addresses, a newer one can cover part of it, and the same bytes
// can run in several modes. Each such combination has its own table, and no run or filled-in link
// leaves its table. So nothing here is ever invalid.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "code/run_draft.hpp"
#include "code/run_index.hpp"

namespace iptng {

// Runs and their index. Not for several threads.
struct RunStore {
  Arena arena;
  RunIndex index;

  // Throws std::bad_alloc.
  const Run& add(const RunDraft& draft) {
    const Run& run = draft.copy_to(arena);
    index.set(run);
    return run;
  }

  [[nodiscard]] size_t footprint() const { return arena.footprint() + index.footprint(); }
};

class RunTable {
 public:
  RunTable(Contents& contents, pt_exec_mode mode, RunShape shape)
      : contents_(contents), mode_(mode), shape_(shape) {}
  RunTable(const RunTable&) = delete;
  RunTable& operator=(const RunTable&) = delete;
  ~RunTable() { contents_.derived_size() -= charge_; }

  // Null if the run is new and the table is full. Throws std::bad_alloc.
  const Run* find_or_decode(const MemoryArea& area, uint64_t ip, RunDraft& draft);

 private:
  Contents& contents_;
  pt_exec_mode mode_;
  RunShape shape_;
  std::mutex mutex_;
  RunStore store_;
  size_t charge_ = 0;
};

class SectionCode : public Contents::Derived {
 public:
  explicit SectionCode(Contents& contents) : contents_(contents) {}

  // The caller must hold the contents for as long as the table. Throws std::bad_alloc.
  std::shared_ptr<RunTable> table_for(const MemoryArea& area, pt_exec_mode mode, RunShape shape);

 private:
  using Key = std::tuple<const uint8_t*, uint64_t, uint64_t, int, pt_exec_mode, RunShape>;

  Contents& contents_;
  std::mutex mutex_;
  // Most sections have one table, and then need no allocation for the map.
  Key first_key_;
  std::shared_ptr<RunTable> first_;
  std::map<Key, std::shared_ptr<RunTable>> others_;
};

}  // namespace iptng
