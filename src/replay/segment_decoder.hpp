// Decodes one segment of a queue into batches, on whichever thread has time.
//
// The streaming decoder does all that is unusual, and lends itself to the fast path for the rest.
// Around both, this class adds what perf adds: the queue's time, the thread, and the selection.
//
// A segment ends just behind a PSB, and all that the next one needs from it is a Seam. Say that
// a queue has the PSBs A B C D E F, and the segments A-C and C-F. While one thread is busy with the
// first, another starts cold at B and decodes silently up to C. By then it has seen an address, a
// TSC and a few branches, and nearly always has the very Seam that the first thread will end with.
// It goes on from that guess. When both are done the seams are compared, and if they differ, C-F is
// decoded again from the right one. So the result never depends on where the segments meet.
#pragma once

#include <atomic>

#include "replay/batch.hpp"
#include "replay/missing_files.hpp"
#include "replay/thread_tracker.hpp"
#include "replay/trace_feed.hpp"
#include "replay/walk.hpp"
#include "replay/worker.hpp"

namespace iptng::replay {

// What a queue remembers from one state to the next, besides its decoder and its thread.
struct QueueState {
  // A branch whose edge counts if another instruction runs next.
  struct OpenEdge {
    uint64_t from;
    ExecutedEdge::Kind kind;
    std::optional<std::pair<uint64_t, uint32_t>> interruption{};  // Its address and process.

    bool operator==(const OpenEdge&) const = default;
  };

  uint64_t time = 0;          // In ticks, as perf prints it. 0 for a queue without time.
  uint64_t unsampled = 0;     // Instructions since the last sample, as of the start of the segment.
  uint64_t arrival = 0;       // The target of the last taken branch, if that was selected. Else 0.
  uint64_t trace_nr = 0;      // Of the last state.
  uint32_t cbr_in_range = 0;  // The last that was reported. It is for Interest::frequency.
  std::optional<OpenEdge> edge;
  std::array<uint8_t, sizeof(iptng_insn)> last_insn{};  // As bytes, which can be compared.
  bool has_time = false;                                // A state has had one.
  bool has_state = false;                               // One that is no error has been passed.
  bool is_inside = false;           // Something was selected since the last on_leave().
  bool has_jumped_to_null = false;  // The last taken branch has led into the null page.
  bool is_error_selected = false;   // The one that the decoder is recovering from.

  bool operator==(const QueueState&) const = default;
};

struct Seam {
  [[nodiscard]] uint64_t offset() const { return decoder.psb_offset; }
  bool operator==(const Seam&) const = default;

  stream::Decoder::Seam decoder;
  ThreadTracker::State thread;
  TraceFeed::State feed;
  QueueState queue;
};

class SegmentDecoder final : stream::Walker::Source {
 public:
  // What all decoders of a replay share.
  struct Shared {
    const Plan& plan;
    MissingFiles missing_files{plan.recording};
    std::atomic<bool> is_cancelled = false;
  };

  // Where to start without a Seam: at a PSB or at 0, and at about this time.
  struct ColdStart {
    uint64_t offset = 0;
    uint64_t tsc = 0;
    bool follows_switch_to = true;
  };

  enum class Stop {
    finished,
    full,   // The batch is.
    asking  // Whether an error is reported: see question().
  };

  // Each decodes up to the first seam at or after `end`.
  SegmentDecoder(Shared& shared, const QueuePlan& queue, const ColdStart& start, uint64_t end);
  SegmentDecoder(Shared& shared, const QueuePlan& queue, const Seam& start, uint64_t end);

  Stop decode(Worker& worker, Batch& batch, size_t batch_size);

  // Each goes to the end, and keeps no output. The second undoes the counts of another decoder that
  // started alike, as far as that has got.
  void warm_up(Worker& worker);
  void take_back(Worker& worker, uint64_t errors);

  // Once it has finished. Nothing if the queue has ended.
  [[nodiscard]] std::optional<Seam> seam() const;
  [[nodiscard]] Totals totals();

  [[nodiscard]] uint64_t time() const { return queue_.time; }
  stream::Clock& clock() { return decoder_.clock(); }

  // How many errors it has met. While it counts, it pauses only at one.
  [[nodiscard]] uint64_t errors() const { return errors_; }

  [[nodiscard]] const MissingFiles::File& question() const { return *missing_file_; }
  void answer(bool is_repeated) { is_repeated_ = is_repeated; }

 private:
  enum class Mode { decode, warm_up, take_back };

  SegmentDecoder(Shared& shared, const QueuePlan& queue, Span span);
  iptng_stream_params callbacks();
  void start_timeless_turn();
  void run_silently(Worker& worker, Mode mode);
  Stop run();

  // The careful path.
  void step();
  iptng_error walk(iptng_insn& insn, uint64_t& count, uint64_t& ip, uint64_t until,
                   uint64_t limit) override;
  void read(uint64_t address, std::span<uint8_t> bytes) override;
  void settle_walk(bool is_last_selected);
  void on_state(const iptng_state& state);
  [[nodiscard]] bool owes_frequency(uint32_t cbr) const;
  [[nodiscard]] bool is_wanted(const iptng_state& state);
  [[nodiscard]] bool may_report_error();
  void on_error(const iptng_state& state);
  void on_no_data();
  void hand_over(const iptng_state& state);

  // The fast path.
  [[nodiscard]] bool may_go_fast();
  void go_fast();
  void deliver(const FastPath::Result& result, uint32_t flags, uint64_t first_instruction);
  void deliver_in_brief(const FastPath::Result& result, uint64_t first_instruction);
  bool move_time_to(uint64_t tsc);

  // Both.
  void adopt_view();
  void leave();
  [[nodiscard]] bool is_selected_at(uint64_t tsc);
  [[nodiscard]] bool is_walk_selected();
  void close_edge(uint64_t to, bool is_selected);
  void wait_for(uint64_t tsc);
  void add_barrier(Barrier::Kind kind, uint64_t due);
  void count_bytes(uint64_t size, bool are_undecodable);
  [[nodiscard]] const void* function_at(uint64_t address);
  [[nodiscard]] uint64_t nanoseconds() const;
  [[nodiscard]] uint64_t weight() const;
  [[nodiscard]] bool formats() const { return mode_ == Mode::decode; }
  Sample& describe(const iptng_state* state);
  void describe_cycles(Sample& sample) const;

  Shared& shared_;
  const Plan& plan_;
  const Interest& interest_;
  const QueuePlan& queue_plan_;
  uint64_t end_;
  TraceFeed feed_;
  ThreadTracker tracker_;
  QueueState queue_;

  // These hold for one call.
  Worker* worker_ = nullptr;
  Batch* batch_ = nullptr;
  size_t batch_size_ = 0;
  Mode mode_ = Mode::decode;
  uint64_t last_error_ = never;  // The number of the one to stop at.

  recording::View view_;
  bool is_thread_selected_ = false;
  Plan::Interval interval_{1, 0};  // The last one asked about.
  uint64_t selected_ = 0;
  uint64_t sampled_at_ = 0;  // The decoder's instructions at the last sample.
  uint64_t waited_for_ = 0;  // The time of the last barrier.
  Sample sample_;
  iptng_insn last_insn_{};

  Walk walk_;
  bool has_unsettled_walk_ = false;
  bool was_walk_selected_ = false;  // All of it but its last instruction.
  std::optional<QueueState::OpenEdge> walks_edge_;

  uint64_t errors_ = 0;
  bool has_unreported_error_ = false;  // It is the decoder's state.
  std::optional<MissingFiles::File> missing_file_;
  std::optional<bool> is_repeated_;
  bool has_ended_ = false;

  stream::Decoder decoder_;
};

}  // namespace iptng::replay
