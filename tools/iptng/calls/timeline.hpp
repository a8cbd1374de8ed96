// Every call of a thread, in the order in which they started.
//
// A call is printed before its callees, but its duration is known only after them, and its callers
// perhaps only at the end of the trace. So calls are stored first, in a temporary file if they are
// many.
#pragma once

#include <array>
#include <cstdio>
#include <memory>
#include <vector>

#include "iptng/calls/call.hpp"

namespace iptng::tools::calls {

// The pages of all timelines. A fixed number of them is in memory.
class Spool {
 public:
  struct Record {
    uint64_t start;
    uint64_t end;
    Name name;
    int64_t depth;
  };
  static constexpr size_t page_size = 256;
  using Page = std::array<Record, page_size>;

  uint32_t add_page() { return page_count_++; }

  // Valid until the next call.
  Page& page(uint32_t number, bool will_change);

 private:
  static constexpr size_t pages_in_memory = 2048;  // 16 MiB.

  struct Slot {
    Page page{};
    uint32_t number;
    bool is_changed = false;
  };

  void save(const Slot& slot);
  void load(Slot& slot);

  std::vector<std::unique_ptr<Slot>> slots_{
      pages_in_memory};  // By page number, modulo their count.
  uint32_t page_count_ = 0;
  std::string folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

class Timeline : public CallLog {
 public:
  Timeline(const Thread& thread, Spool& spool) : thread_(thread), spool_(spool) {}

  void add(const Step& step) override;
  void replay(const Visit& visit);

  [[nodiscard]] const Thread& thread() const { return thread_; }

 private:
  uint64_t append(const Spool::Record& record);
  Spool::Record& at(uint64_t index, bool will_change);

  const Thread& thread_;
  Spool& spool_;
  std::vector<uint32_t> pages_;
  uint64_t size_ = 0;

  std::vector<uint64_t> open_;  // The stretch's header, then the calls that have not ended.
  int64_t revealed_ = 0;
};

}  // namespace iptng::tools::calls
