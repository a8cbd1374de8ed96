// What the classic decoders say of a whole trace, in a form that two runs can be compared in.
#pragma once

#include <algorithm>
#include <functional>
#include <random>
#include <stdexcept>

#include "event/query_decoder.hpp"
#include "flow/block_decoder.hpp"
#include "flow/insn_decoder.hpp"

namespace iptng::test {

struct Log {
  template <class... Values>
  void note(Values... values) {
    words.insert(words.end(), {static_cast<uint64_t>(values)...});
  }

  void note_event(const pt_event& event) {
    std::array<uint64_t, (sizeof event + 7) / 8> bits{};
    std::memcpy(bits.data(), &event, sizeof event);
    words.insert(words.end(), bits.begin(), bits.end());
  }

  void note_state(int status, const EventDecoder& events, const Time& time) {
    note(status, std::bit_cast<uintptr_t>(events.position()),
         std::bit_cast<uintptr_t>(events.sync_position()), time.tsc, time.lost_cyc, time.absolute,
         time.ratio);
  }

  bool operator==(const Log&) const = default;

  std::vector<uint64_t> words;
};

template <class Item>
struct Transcript {
  void add(const Item& item) {
    std::array<uint64_t, 2> raw{};
    std::memcpy(raw.data(), item.raw, item.size);
    log.note(item.ip, item.isid, item.mode, item.iclass, item.size, item.speculative,
             item.truncated, raw[0], raw[1]);
    if constexpr (std::is_same_v<Item, pt_block>) {
      log.note(item.end_ip, item.ninsn);
      instructions += item.ninsn;
    } else if (item.iclass != ptic_unknown) {
      ++instructions;
    }
    if (item.iclass != ptic_unknown) items.push_back(item);
  }

  std::vector<Item> items;
  size_t instructions = 0;
  Log log;      // Everything that a caller sees.
  Log outline;  // The events and errors, each with the number of instructions before it.
};

// A call out of turn. Whoever chooses one may also change the image.
enum class Whim { none, resync, event, next };
using Whims = std::function<Whim(int status)>;

// Without a whim, an error is followed by a resync, and if that fails by the next PSB.
template <class Decoder, class Item>
Transcript<Item> transcribe(const pt_config& config, FlowOptions options, Image& image,
                            const Whims& whims = {}) {
  Decoder decoder(config, options, image);
  Transcript<Item> out;
  for (int calls = 0, status = 0; (status = decoder.sync_forward()) != -pte_eos;) {
    for (bool stuck = status < 0; !stuck;) {
      if (++calls == 10'000'000) throw std::logic_error("decoding does not end");
      Whim call = whims ? whims(status) : Whim::none;
      if (call == Whim::none && status < 0) call = Whim::resync;
      if (call == Whim::none && (status & pts_event_pending) != 0) call = Whim::event;

      if (call == Whim::resync) {
        stuck = (status = decoder.resync()) < 0;
      } else if (call == Whim::event) {
        pt_event event{};
        status = decoder.event(event);
        out.log.note_event(event);
        out.outline.note(out.instructions);
        out.outline.note_event(event);
      } else {
        Item item;
        status = decoder.next(item);
        out.add(item);
      }
      out.log.note_state(status, decoder.flow().events(), decoder.flow().time());
      if (status < 0) out.outline.note(out.instructions, status);
    }
  }
  return out;
}

inline bool are_made_of(const std::vector<pt_block>& blocks, std::span<const pt_insn> insns) {
  for (const pt_block& block : blocks) {
    if (block.ninsn > insns.size()) return false;
    const pt_insn& last = insns[block.ninsn - 1];
    if (block.ip != insns[0].ip || block.end_ip != last.ip || block.iclass != last.iclass ||
        block.mode != last.mode || block.speculative != last.speculative) {
      return false;
    }
    insns = insns.subspan(block.ninsn);
  }
  return insns.empty();
}

// Asks questions at random, most of which the trace has no answer to.
inline Log transcribe_queries(const pt_config& config, EventOptions options) {
  QueryDecoder decoder(config, options);
  std::minstd_rand random(10);
  Log log;
  uint64_t ip = 0;
  int taken = 0;
  pt_event event{};
  for (int status = 0; (status = decoder.sync_forward(&ip)) != -pte_eos;) {
    while (status >= 0 || status == -pte_bad_query || status == -pte_overflow) {
      switch (random() % 4) {
        case 0: status = decoder.indirect_branch(ip); break;
        case 1: status = decoder.event(event); break;
        default: status = decoder.conditional_branch(taken);
      }
      log.note(ip, taken, event.type, event.tsc);
      log.note_state(status, decoder.events(), decoder.time());
    }
  }
  return log;
}

}  // namespace iptng::test
