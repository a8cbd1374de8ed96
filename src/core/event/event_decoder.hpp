// Packets to events.
//
// Some packets are an event by themselves (TNT, CBR). Others begin one that a later packet
// completes: in FUP(a) MODE.Exec TIP(b), the FUP starts an asynchronous branch and the MODE a
// change of mode, both wait, and the TIP releases them with its address. So the decoder reads one
// packet at a time, keeps a list of waiting events, and queues those that the packet has finished.
//
// The decoder is a plain value. To look ahead without consuming, copy it.
#pragma once

#include "event/time.hpp"
#include "event/waiting_list.hpp"
#include "packet/last_ip.hpp"
#include "packet/outcomes.hpp"
#include "platform/compiler.hpp"

namespace iptng {

struct EventOptions {
  bool keep_calibration_on_overflow = false;
  bool iflags_events = false;
  bool ignore_cyc = false;  // So that the time depends on nothing before the last TSC.
  bool fast_path = true;    // Off only to test that the careful path gives the same results.
};

// A TNT, or else a TIP that has an address.
struct Branch {
  Outcomes outcomes;
  uint64_t target = 0;
};

// A place between two packets where tracing is on and no event is unfinished. A caller can read on
// from here by itself, and bring the decoder to the next such place.
struct Bookmark {
  Position position;
  LastIp last_ip;
  Timing timing;
  pt_exec_mode mode;    // That of the last MODE.Exec, if it still holds.
  Outcomes outcomes{};  // What is left of the TNT before `position`.
};

class EventDecoder {
 public:
  // `config` must outlive the decoder.
  EventDecoder(const pt_config& config, EventOptions options)
      : timing_(config, options.ignore_cyc), config_(&config), options_(options) {}

  // Each forgets all state, moves to a PSB and reads its header. See sync.cpp.
  [[nodiscard]] int sync_forward();
  [[nodiscard]] int sync_backward();
  [[nodiscard]] int sync_set(uint64_t offset);

  // Moves to the next event. Returns 0 or an error.
  [[nodiscard]] int next();

  // The event that next() has moved to. It is the caller's to change, and it lasts until the next
  // call.
  pt_event& event() { return ready_[current_]; }
  [[nodiscard]] const pt_event& event() const { return ready_[current_]; }

  // The fast path: takes the next event if it is a Branch and the very next packet gives it alone.
  bool next_branch(Branch& branch) {
    const Position at = position_;
    if (at >= quick_end_) return false;
    const uint8_t first = *at;
    if (is_short_tnt(first)) {
      branch.outcomes = Outcomes::of_short_tnt(first);
      cursor_ = position_ = at + 1;
      return true;
    }
    const unsigned size = tip_sizes[first];
    if (size == 0) return false;
    branch = {.outcomes = {}, .target = last_ip_.update(first >> 5U, load_word(at + 1))};
    cursor_ = at;
    position_ = at + size;
    return true;
  }

  // Lets next_branch() past the PADs, CYCs and MTCs in its way. This moves no offset.
  [[IPTNG_ALWAYS_INLINE]] void skip_filler() {
    Position at = position_;
    while (at < quick_end_) {
      if (is_cyc(*at)) {
        // One or two bytes, without a branch.
        const uint64_t bytes = load_word(at);
        if (!is_plain_cyc(bytes)) break;
        const uint64_t extra = bytes >> 2 & 1;
        timing_.cyc((bytes >> 3 & 0x1f) | (bytes >> 4 & 0xfe0) * extra);
        at += 1 + extra;
      } else if (*at == opcode::pad) {
        at = skip_pads(at, config_->end);
      } else if (*at == opcode::mtc) {
        timing_.mtc(at[1]);
        at += 2;
      } else {
        break;
      }
    }
    position_ = at;
  }

  // Whether next_branch() would take a TIP.
  [[nodiscard]] bool at_tip() const { return position_ < quick_end_ && tip_sizes[*position_] != 0; }

  // Whether the last event, if it was a Branch, ends at a place that can have a bookmark.
  [[nodiscard]] bool can_pause() const { return quick_end_ != nullptr; }

  // `outcomes` are what is left of the last Branch. If that is a TIP, the bookmark lies before it.
  [[nodiscard]] Bookmark pause(Outcomes outcomes) const;
  void resume(const Bookmark& bookmark);

  // For a caller to whom a header is no news the second time. The last event must be the `disabled`
  // of a header. Drops the exact copies of that header which follow it and end before `limit`.
  void skip_repeated_headers(Position limit);

  // The clock at the packet that gave the last event.
  [[nodiscard]] const Time& time() const { return timing_.time(); }

  // position() is the packet that decoding has reached, which is never a PAD, and read_mark() is
  // the end of that packet. sync_position() is the last PSB that decoding has reached. All are null
  // until a sync call has found a place.
  [[nodiscard]] Position position() const;
  [[nodiscard]] Position sync_position() const;
  [[nodiscard]] Position read_mark() const;

  // Grows as packets are read.
  [[nodiscard]] Position progress() const { return position_; }

  // Whether events are finished and not yet taken. After a sync call they are the header's.
  [[nodiscard]] bool has_ready_events() const { return taken_ != ready_count_; }

  // Whether a corrupt TMA has been passed since the last sync call. After an overflow, however long
  // ago, it would have been an error.
  [[nodiscard]] bool has_passed_corrupt_tma() const { return passed_corrupt_tma_; }

 private:
  // By first byte, the size of a TIP that has an address; else 0.
  static constexpr auto tip_sizes = [] {
    std::array<uint8_t, 256> sizes{};
    for (unsigned compression = 1; compression < ip_payload_size.size(); ++compression) {
      sizes[compression << 5 | opcode::tip] =
          static_cast<uint8_t>(ip_payload_size[compression] + 1);
    }
    return sizes;
  }();

  using Address = std::optional<uint64_t>;

  // event_decoder.cpp
  int read_packet(pt_packet& packet);
  int read_rare_packet(pt_packet& packet);
  int decode_packet();
  int dispatch(const pt_packet& packet);
  pt_event& deliver(pt_event_type type);
  pt_event& deliver_at_once(pt_event_type type);
  pt_event& deliver(const pt_event& event);
  template <class Fill>
  int wait(pt_event_type type, Awaits awaits, Fill fill);
  template <class Fill>
  int wait_or_deliver(pt_event_type type, std::optional<Awaits> awaits, Fill fill);
  int wait_blank(Awaits awaits);
  void release(Awaits awaits);
  int release_at_target(const Address& address, int error_for_branch);
  int on_tnt(const pt_packet_tnt& tnt);
  int on_fup(const Address& address);
  int on_tip(const pt_packet_ip& ip);
  int on_tip_pge(const Address& address);
  int on_tip_pgd(const Address& address);
  int on_mode_exec(const pt_packet_mode_exec& mode);
  int on_mode_tsx(const pt_packet_mode_tsx& mode);
  int on_pip(const pt_packet_pip& pip);
  int on_vmcs(uint64_t base);
  int on_exstop(bool has_fup);
  int on_pwrx(const pt_packet_pwrx& pwrx);
  int on_cfe(const pt_packet_cfe& cfe);
  int on_evd(const pt_packet_evd& evd);
  int on_trig(const pt_packet_trig& trig);
  int on_overflow();
  void force_out_waiting_events();

  // header.cpp
  int read_header();
  int on_header_packet(const pt_packet& packet, Address& address);
  int on_header_fup(const pt_packet_ip& ip, Address& address);
  int on_header_mode(const pt_packet_mode& mode);
  template <class Fill>
  int restate(pt_event_type type, Fill fill);
  void finish_header(const Address& address, bool cut_by_overflow);

  // sync.cpp
  void forget();
  int start_at(Position start);

  Position position_ = nullptr;   // The next byte to read.
  Position quick_end_ = nullptr;  // The fast path may read below this; null while it may not run.
  mutable Position cursor_ = nullptr;  // position(), or PADs before it.
  LastIp last_ip_;
  Timing timing_;

  const pt_config* config_;
  EventOptions options_;
  Position sync_ = nullptr;
  int error_ = -pte_nosync;  // Returned once the ready events are gone.
  bool tracing_ = false;
  bool overflowed_ = false;
  bool passed_corrupt_tma_ = false;
  std::optional<pt_packet_mode_exec> mode_;

  // The events of one packet or header. The cursor stays on that packet, unless the last of them is
  // one that the packet gives at once.
  size_t current_ = 0;
  size_t taken_ = 0;
  size_t ready_count_ = 0;
  bool last_is_at_once_ = false;
  std::array<pt_event, WaitingList::capacity + 1> ready_{};
  WaitingList waiting_;
};

}  // namespace iptng
