// Unpacks the records of `perf record -z`.
//
// The payloads of a file's COMPRESSED records are one zstd stream that never ends, and a record can
// begin in one payload and end in the next.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "perf/fields.hpp"

struct ZSTD_DCtx_s;

namespace iptng::perf {

class Inflater {
 public:
  using Receiver = std::function<void(const Header&, ByteSpan body)>;

  // Passes on each record that `payload` completes. After it has thrown Damaged it does nothing.
  void feed(ByteSpan payload, const Receiver& receive);

  [[nodiscard]] bool is_inside_record() const { return !broken_ && !pending_.empty(); }

 private:
  void deliver(const Receiver& receive);

  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::vector<uint8_t> output_;
  std::vector<uint8_t> pending_;
  uint64_t total_in_ = 0;
  uint64_t total_out_ = 0;
  bool broken_ = false;
};

}  // namespace iptng::perf
