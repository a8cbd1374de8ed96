// What script, calls, export, coverage and profile have in common: their options, one replay of
// the input, the file that they write, and the summary at the end.
//
//   Session session(program, settings);
//   session.start(decoding, interest, make_formatter);
//   while (const replay::Slice* slice = session.next()) use(*slice, session.output());
//   return session.finish();
#pragma once

#include <chrono>

#include "analysis/errors.hpp"
#include "iptng/input.hpp"
#include "iptng/output_file.hpp"
#include "iptng/progress.hpp"
#include "iptng/time_option.hpp"
#include "replay/replay.hpp"

namespace iptng::tools {

struct SessionSettings {
  InputSettings input;
  std::string output = "-";
  uint32_t jobs = 0;  // 0 is one for each core.
  TimeOption time;
  bool is_time_relative = false;  // To the start of the recording.
  std::optional<uint64_t> last;   // In nanoseconds.
  replay::Selection selection;    // But for its times.
  bool writes_shard = false;      // In place of a report. The selection says which part.
  bool stats = false;
};

class Session {
 public:
  // Fails if there is nothing to decode, or nowhere to write. Both arguments must outlive it.
  Session(const Program& program, const SessionSettings& settings);

  [[nodiscard]] const recording::Recording& recording() const { return *recording_; }
  analysis::Dsos& dsos() { return dsos_; }
  OutputFile& file() { return file_; }
  Output& output() { return file_.output(); }
  [[nodiscard]] uint32_t jobs() const;

  // Fails if the trace cannot say which instructions ran.
  void require_path() const;

  // It may be called again after the end, for another pass.
  const replay::Replay& start(const replay::Decoding& decoding, const replay::Interest& interest,
                              const replay::MakeFormatter& make_formatter);

  // Null at the end, and after a failure to read, which finish() reports.
  const replay::Slice* next();

  // Call it before writing to a terminal. The bar comes back by itself.
  void hide_progress() { progress_.clear(); }

  // These are for after the end.
  [[nodiscard]] const replay::Plan& plan() const { return replay_->plan(); }
  [[nodiscard]] bool has_failed() const { return failure_.has_value(); }
  [[nodiscard]] analysis::Errors errors() const;
  void warn_if_nothing_is_selected() const;

  // Completes the output, sums up the errors on standard error, and returns the exit status.
  [[nodiscard]] int finish();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] replay::Selection selection(bool is_timed) const;
  void print_statistics();

  const Program& program_;
  const SessionSettings& settings_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point opened_;
  Clock::time_point decoded_;
  std::unique_ptr<recording::Recording> recording_;
  OutputFile file_;
  analysis::Dsos dsos_;
  ProgressBar progress_;
  std::optional<std::string> failure_;
  std::optional<replay::Replay> replay_;
};

}  // namespace iptng::tools
