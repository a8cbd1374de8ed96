#pragma once

#include <iptng/stream.h>

#include <deque>
#include <functional>
#include <memory>

#include "support/trace.hpp"

namespace iptng::test {

// A streaming decoder, and its states as text. Numbers are hex.
//
//   1000>2000    a branch           1000        a sample        begin, end, async, ...
//   *1000>2000   both at once       !6@1000     an error        @time, if `with_times`
class States {
 public:
  explicit States(std::string_view hex_code = "");

  // Each queues trace. `size` cuts it into chunks, and an empty chunk is a pause.
  States& feed(const Trace& trace, size_t size = SIZE_MAX);
  States& feed_after_gap(const Trace& trace);
  States& sample(iptng_period_type type, uint64_t period);

  [[nodiscard]] iptng_stream* stream();
  [[nodiscard]] pt_image* image() const { return image_.get(); }

  // Goes on up to the end of the trace, or a pause.
  std::string decode();
  std::string decode(const Trace& trace) { return feed(trace).decode(); }

  // The same, but with all that the states say, as numbers.
  std::vector<uint64_t> transcribe();

  iptng_stream_params params;  // Until the first step.
  uint64_t reference = 1 << 20;
  int failure = 0;  // For get_trace to return, once.
  bool with_times = false;
  std::function<void(const iptng_state&)> on_state = [](const iptng_state&) {};

 private:
  struct Chunk {
    Bytes bytes;
    bool consecutive;
  };
  static int get_trace(iptng_chunk* chunk, void* data);

  std::deque<Chunk> chunks_;
  Bytes lent_;  // Freed at each call, so that a sanitizer sees a late read.
  uint64_t gaps_ = 0;
  std::unique_ptr<pt_image, decltype(&pt_image_free)> image_;
  std::unique_ptr<iptng_stream, decltype(&iptng_stream_free)> stream_;
};

}  // namespace iptng::test
