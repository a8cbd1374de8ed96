// Merges the records of several sideband decoders by time, and delivers them as the trace gets
// there.
//
// A decoder moves through four lists:
//
//   added -> active -> drained -> dead
//
// An active one has a current record. A drained one has run out, but still sees events, so that it
// can finish a switch that it put off. A dead one is kept to the end, because the client may be
// decoding from an image that only it holds.
//
// Moves are splices. They cannot fail, every decoder has an owner if a callback throws, and a
// callback may add and start decoders while we walk a list.
#pragma once

#include <libipt-sb.h>

#include <list>

namespace iptng::sideband {

class Schedule {
 public:
  // `session` is what the callbacks are given.
  explicit Schedule(pt_sb_session* session) : session_(session) {}

  // Takes over `config.priv`, unless it throws std::bad_alloc.
  void add(const pt_sb_decoder_config& config) { added_.emplace_front(session_, config); }

  // Fetches the first record of each decoder that was added.
  void start();

  // Applies the records that are due at `event`, and then shows it to every decoder. `image` and
  // `stream` may be null.
  void advance(const pt_event& event, pt_image** image, FILE* stream, uint32_t flags);

  // Prints and discards the records that are due at `tsc`.
  void dump(uint64_t tsc, FILE* stream, uint32_t flags);

 private:
  class Decoder {
   public:
    Decoder(pt_sb_session* session, const pt_sb_decoder_config& config)
        : session_(session), config_(config) {}
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder();

    [[nodiscard]] int fetch();
    [[nodiscard]] int apply(pt_image** image, const pt_event& event) const;
    [[nodiscard]] int print(FILE* stream, uint32_t flags) const;

    // Of the current record.
    [[nodiscard]] uint64_t tsc() const { return tsc_; }

   private:
    pt_sb_session* session_;
    pt_sb_decoder_config config_;
    uint64_t tsc_ = 0;
  };
  using Decoders = std::list<Decoder>;

  [[nodiscard]] bool is_due(uint64_t tsc) const;
  void deliver_first(const pt_event& event, pt_image** image, FILE* stream, uint32_t flags);
  void show(Decoders& decoders, const pt_event& event, pt_image** image);
  void activate(Decoders& from, Decoders::iterator decoder);
  void kill(Decoders& from, Decoders::iterator decoder);

  pt_sb_session* session_;
  Decoders added_;    // The newest first.
  Decoders active_;   // By time. Among equals, the one that fetched last is first.
  Decoders drained_;  // The newest first.
  Decoders dead_;
};

}  // namespace iptng::sideband
