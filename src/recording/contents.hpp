// What a recording holds, filed by kind as its records are read.
#pragma once

#include <functional>
#include <unordered_map>

#include "recording/queues.hpp"
#include "recording/sideband.hpp"

namespace iptng::recording {

class Contents {
 public:
  explicit Contents(File file) : bytes(std::move(file)) {}
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  // Takes any record that has no payload and is not compressed. `position` is that of `body` in the
  // main file, if it is there. Returns false if the record is damaged.
  [[nodiscard]] bool add(const Header& header, ByteSpan body, std::optional<uint64_t> position);

  TraceBytes bytes;
  Events events;
  Features features;
  Queues queues{bytes};
  Sideband sideband{events};
  Damage damage;
  std::vector<uint8_t> auxtrace_info;
  uint32_t properties = 0;  // Those of iptng_perf_property that describe the container.

  // If it is set, the kernel's records go here, and are not filed.
  std::function<void(const Header&, ByteSpan body)> on_kernel_record;

 private:
  // Where an event was opened.
  struct Place {
    uint32_t idx;
    int32_t cpu;
    int32_t tid;
  };

  bool add_attributes(ByteSpan body);
  bool add_places(Fields in);
  bool add_sample(const Header& header, ByteSpan body, std::optional<uint64_t> position);
  bool add_sideband(const Header& header, ByteSpan body);
  void add_counter(const Header& header, ByteSpan body);
  void update_event(Fields in);

  std::unordered_map<uint64_t, Place> places_;
  bool has_partial_trace_ = false;  // By event id.
};

}  // namespace iptng::recording
