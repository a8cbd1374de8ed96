// Packets and code to perf's states.
//
// The decoder reads up to the next packet that needs code, then walks the code towards the
// instruction that uses it, and yields a state at each taken branch and each sample on the way.
// The trace can end between any two packets and go on later, so all that is under way is in
// `phase_`. Each phase has a method that does a little work, and returns true if it has a state.
//
//   search ─ header ─┬─ read ─┬─ to_tnt ── deferred_tip, emulated_ptwrite
//   restart ─────────┤        ├─ to_tip
//                    │        ├─ hopped
//                    │        ├─ to_fup ── after_fup
//                    │        └─ to_header ── header
//                    └─ recover
#pragma once

#include <iptng/stream.h>

#include <optional>

#include "packet/last_ip.hpp"
#include "packet/outcomes.hpp"
#include "stream/call_stack.hpp"
#include "stream/clock.hpp"
#include "stream/idle_branches.hpp"
#include "stream/sampler.hpp"
#include "stream/walker.hpp"

namespace iptng::stream {

class Decoder {
 public:
  static constexpr size_t max_event_data = 64;  // EVD packets for one CFE.

  // `params` are valid. Their image is not read. Throws std::bad_alloc.
  explicit Decoder(const iptng_stream_params& params, Walker::Source* code = nullptr)
      : sampler_(params),
        clock_(params),
        params_(params),
        walker_(params.walk_insn, params.data, code),
        reader_(params.get_trace, params.data) {}

  const iptng_state& next();

  void set_image(Image* image);
  void skip_branches(uint64_t until) { skip_until_ = until; }

  // The rest is for src/replay, which decodes a trace in parts and has a faster way through the
  // common packets. See handover.hpp.
  struct Seam;
  struct Plain;

  // Does a little work, and returns whether that has made state().
  bool step();
  [[nodiscard]] const iptng_state& state() const { return state_; }

  // Whether it has just passed a PSB at or after `offset`, with no event under way.
  [[nodiscard]] bool is_at_seam(uint64_t offset) const {
    return phase_ == Phase::header && state_.psb_offset >= offset && has_just_passed_psb();
  }
  [[nodiscard]] Seam seam() const;

  // For a new decoder, whose first chunk is at this offset, or right behind this seam. Its running
  // totals start from 0 there.
  void start_at(uint64_t offset) { reader_.input().start_at(offset); }
  void resume(const Seam& seam);

  // Whether a TNT or TIP has been read, and nothing else is waiting to happen.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] Plain lend();
  void take_back(const Plain& plain);

  [[nodiscard]] bool is_searching() const { return phase_ <= Phase::restart; }
  [[nodiscard]] bool is_recovering() const { return phase_ == Phase::recover; }
  [[nodiscard]] pt_exec_mode mode() const { return context_.mode; }
  [[nodiscard]] bool sees_code() const {
    return !context_.guest || !has_flag(iptng_stream_host_only);
  }
  [[nodiscard]] uint64_t quiet_span() const {
    return sampler_.quiet_span(instructions_, clock_.now() + clock_instructions_);
  }
  [[nodiscard]] uint64_t time() const { return time_; }
  [[nodiscard]] uint64_t instructions() const { return instructions_; }
  [[nodiscard]] uint64_t offset() const { return reader_.input().offset(); }  // Of what is unread.
  Clock& clock() { return clock_; }

  // The cycles as of the last packet that the walk has reached. They are stale after take_back().
  struct Cycles {
    uint64_t count = 0;
    uint64_t instructions = UINT64_MAX;          // Their total at the first packet with that count.
    bool is_adjacent = false;                    // That packet came right behind its CYC.
    uint64_t instructions_at_time = UINT64_MAX;  // Their total at the first with the present time.
  };
  [[nodiscard]] const Cycles& reached_cycles() const { return reached_cycles_; }

 private:
  enum class Phase : uint8_t {
    search,        // For a PSB.
    restart,       // The same from the start of a packet, where a TIP.PGE will do too.
    header,        // Inside a PSB+.
    recover,       // The address is unknown.
    read,          // No packet is waiting for code.
    hopped,        // An address was reached without a walk, and may be a sample.
    to_tnt,        // Walking to the branch that uses the next outcome.
    deferred_tip,  // Standing on an indirect branch, with outcomes left.
    to_tip,        // Walking to the branch that uses a TIP or TIP.PGD.
    to_fup,
    after_fup,         // Its TIP is to come.
    emulated_ptwrite,  // The walk has just jumped over its mark.
    to_header,         // Walking to the address in a PSB+.
  };

  using Address = std::optional<uint64_t>;

  // What packets announce for the next address.
  struct Context {
    Asid asid;
    pt_exec_mode mode = ptem_64bit;
    bool guest = false;
    bool iflag = false;
    bool in_tx = false;
    bool operator==(const Context&) const = default;
  };

  // Events that wait for a FUP.
  struct Pending {
    uint32_t types = 0;
    bool aborts = false;
    bool lone_fup = false;  // No TIP will follow it.
    bool operator==(const Pending&) const = default;
  };

  [[nodiscard]] bool has_flag(uint32_t flags) const { return (params_.flags & flags) != 0; }
  [[nodiscard]] bool hops() const { return has_flag(iptng_stream_quick | iptng_stream_psb_only); }
  [[nodiscard]] bool walks_code() const { return params_.branch_enable != 0 && !hops(); }

  // Without a walk, every address stands in for a sampled instruction.
  [[nodiscard]] bool samples_addresses() const {
    return hops() && params_.period_type != iptng_period_none;
  }

  // handover.cpp
  [[nodiscard]] bool has_just_passed_psb() const;

  // decoder.cpp
  [[nodiscard]] uint32_t context_flags() const;
  bool yield(uint32_t types, uint64_t from, uint64_t to, uint32_t flags = 0);
  bool yield_instruction(uint32_t types, uint64_t from, uint64_t to);
  bool arrive(uint32_t types, uint64_t from, Address to, uint32_t flags = 0);
  bool fail(iptng_error error);
  bool on_unreadable(Read read);
  void apply_context();
  void reach_packet() {
    if (time_ != clock_.now()) reached_cycles_.instructions_at_time = instructions_;
    time_ = clock_.now();
    time_instructions_ = clock_instructions_;
    if (clock_.cycles() != reached_cycles_.count) {
      reached_cycles_.count = clock_.cycles();
      reached_cycles_.instructions = instructions_;
      reached_cycles_.is_adjacent = reader_.follows_cyc();
    }
  }

  // walks.cpp
  Walker::Stop walk(uint64_t until);
  bool walk_to_tnt();
  bool walk_to_tip();
  bool walk_to_fup();
  bool take_deferred_tip();
  bool pass_on_the_way(const Walker::Stop& stop);
  bool take_branch(uint64_t to);
  bool take_tip();
  void look_for_ptwrite_mark();
  bool read_emulated_ptwrite();

  // packets.cpp
  void forget_position();
  bool search();
  bool restart();
  bool read();
  bool read_after_fup();
  bool recover();
  bool on_address(pt_packet_type type, Address address);
  bool on_fup(uint64_t address);
  bool hop(pt_packet_type type, Address address);
  bool sample_address();
  bool on_psb(const Packet& psb);
  bool scan_header();
  void start_header();
  bool read_header();
  void stop_tracing();

  // events.cpp
  bool on_other(const Packet& packet);
  bool on_timing(const Packet& packet);
  bool on_mode(const pt_packet_mode& mode);
  bool on_cfe(const pt_packet_cfe& cfe);
  bool on_pebs(const PebsPacket& packet);
  bool on_overflow();
  bool on_event(uint32_t type, bool has_fup);
  bool yield_pending();

  Phase phase_ = Phase::search;
  Phase paused_phase_ = Phase::search;  // During emulated_ptwrite.
  Outcomes outcomes_;
  bool sampled_ = false;   // The last walk ended on a sample.
  bool disables_ = false;  // The packet of to_tip is a TIP.PGD.
  Address goal_;           // The address in the packet that is walked to.
  uint64_t return_address_ = 0;
  uint64_t skip_until_ = 0;

  uint64_t instructions_ = 0;
  uint64_t clock_instructions_ = 0;  // Since the clock was set.
  uint64_t time_ = 0;                // Those two as of the last packet reached.
  uint64_t time_instructions_ = 0;
  IdleBranches idle_;
  Cycles reached_cycles_;

  LastIp last_ip_;
  bool wants_full_address_ = false;  // To recover. It is how perf gets out of missing code.
  bool tracing_ = false;
  bool overflowed_ = false;
  bool lacks_callers_ =
      false;                // It has restarted without a PSB, so some returns cannot be followed.
  bool lost_ = false;       // The PSB+ began during recovery.
  uint64_t header_ip_ = 0;  // Of its FUP, even one that is disregarded.
  uint64_t mtc_sampled_at_ = 0;  // An instruction count.
  Context context_;
  Context next_context_;
  Pending pending_;
  iptng_state state_{};

  Sampler sampler_;
  Clock clock_;
  CallStack calls_;
  iptng_stream_params params_;
  Image* image_ = nullptr;
  Walker walker_;
  PacketReader reader_;

  size_t event_data_count_ = 0;
  std::array<pt_packet_evd, max_event_data> event_data_;
  bool pebs_open_ = false;
  uint8_t pebs_block_ = 0;
  iptng_pebs pebs_;
};

}  // namespace iptng::stream
