// The sideband decoder for Linux perf_event records.
//
// Mappings, forks and execs change the session's contexts as soon as their records are due. A
// context switch cannot: times in the trace are estimates, and a switch made a little early would
// decode the last instructions of one process from the code of the next. But every real switch
// happens in the kernel. So a record only requests the switch, and it is made at the first event at
// which the trace may have been there.
#pragma once

#include <map>
#include <string>

#include "sideband/location.hpp"
#include "sideband/record_reader.hpp"
#include "sideband/session.hpp"

namespace iptng::sideband {

struct PerfSettings {
  std::string filename;  // For messages.
  std::string sysroot;
  std::map<Abi, std::string> vdsos;
  uint64_t kernel_start = 0;
};

class PerfDecoder {
 public:
  // Makes a decoder and gives it to the session. Throws std::bad_alloc.
  static void add_to(Session& session, RecordReader reader, PerfSettings settings, bool primary);

  PerfDecoder(Session& session, RecordReader reader, PerfSettings settings)
      : session_(session), reader_(std::move(reader)), settings_(std::move(settings)) {}

 private:
  // All results are 0, or negative to end this decoder. Problems have been reported by then.
  int fetch(uint64_t& tsc);
  int apply(pt_image** image, const pt_event& event);

  // `image` is null unless the decoder acts as primary.
  int apply_record(pt_image** image);
  int follow(pt_image** image, const pt_event& event);

  int map(const perf::Mmap& mmap);
  int map_vdso(Context& context, const perf::Mmap& mmap);
  int fork(const perf::Fork& fork);
  int exec(uint32_t pid, bool primary);
  int start(uint32_t pid, pt_image*& image);
  int note_switch(const perf::Switch& change, const std::optional<perf::Thread>& sampled);

  int request_switch(uint32_t pid);
  int finish_switch(pt_image*& image);

  [[nodiscard]] int report(int code) const;
  [[nodiscard]] int report_failure(int status) const { return status < 0 ? report(status) : 0; }
  [[nodiscard]] int warn(int code) const;

  Session& session_;
  RecordReader reader_;
  PerfSettings settings_;
  bool drained_ = false;
  bool warned_of_time_ = false;

  Location location_ = Location::unknown;
  ContextRef current_;  // Keeps the client's image alive, even if the session replaces it.
  ContextRef pending_;
};

}  // namespace iptng::sideband
