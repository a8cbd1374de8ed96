// A recording that has been read and indexed, and is ready to be decoded in any way.
#pragma once

#include "perf/data/code.hpp"
#include "perf/data/contents.hpp"
#include "perf/data/machine.hpp"

namespace iptng::perf {

struct Input {
  // A file, a named pipe or a directory.
  static Input open(const std::string& path);

  File file;
  std::string folder = {};  // If it is a directory.
};

class Recording {
 public:
  // Throws a Failure if there is nothing to decode.
  Recording(Input input, const iptng_perf_options& options);

  [[nodiscard]] bool is_timed() const { return (info.properties & iptng_perf_is_timed) != 0; }
  [[nodiscard]] bool has_option(iptng_perf_flag flag) const { return (flags & flag) != 0; }

  // The machine before any record has taken effect.
  [[nodiscard]] Machine start_machine(Machine::Observer& observer) {
    return {settings, contents.features, contents.queues, binaries, observer};
  }

  Contents contents;
  Settings settings;
  Binaries binaries;
  Code code{binaries};
  uint32_t flags;
  uint32_t period_type;
  iptng_perf_info info{};

 private:
  void survey();
  void describe(const iptng_perf_options& options);

  std::vector<const char*> damage_texts_;
};

}  // namespace iptng::perf
