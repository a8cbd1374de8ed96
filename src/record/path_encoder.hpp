// The packets that one processor writes while it traces user code.
#pragma once

#include <intel-pt.h>

#include <deque>
#include <vector>

#include "record/code.hpp"
#include "record/settings.hpp"

namespace iptng::record {

class PathEncoder {
 public:
  // `now` is the virtual clock. Both arguments must outlive the encoder.
  PathEncoder(const Settings& settings, const uint64_t& now) : settings_(settings), now_(now) {}

  // The kernel returns to `ip`.
  void enable(uint64_t ip);

  // The last instruction of `block` passes control to `next`, in user code.
  void leave(const Block& block, uint64_t next);

  // The next far branch enters the kernel.
  void disable();

  // The kernel takes over before the instruction at `ip`.
  void interrupt(uint64_t ip);

  // Whole packets, for the caller to take.
  std::vector<uint8_t>& bytes() { return bytes_; }

 private:
  void put(const pt_packet& packet);
  void put_plain(pt_packet_type type);
  void put_ip(pt_packet_type type, uint64_t ip);
  void put_header(std::optional<uint64_t> ip);
  void put_mode();
  void put_time();
  void put_mtcs();
  void put_cyc(uint64_t time);
  void put_outcomes();
  void add_outcome(bool taken);
  void add_target(uint64_t ip);
  bool compresses_return_to(uint64_t ip);

  const Settings& settings_;
  const uint64_t& now_;
  std::vector<uint8_t> bytes_;
  uint64_t written_ = 0;
  uint64_t next_psb_ = 0;  // The value of `written_` at which one is due.
  uint64_t next_mtc_ = 0;
  uint64_t last_cyc_ = 0;
  std::optional<uint64_t> last_ip_;
  pt_packet_tnt outcomes_{};
  uint64_t first_outcome_time_ = 0;
  std::deque<uint64_t> returns_;
};

}  // namespace iptng::record
