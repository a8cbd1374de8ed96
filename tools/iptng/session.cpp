#include "iptng/session.hpp"

#include <filesystem>

#include "analysis/text.hpp"
#include "iptng/error_summary.hpp"
#include "platform/cores.hpp"

namespace iptng::tools {
namespace {

using analysis::seconds_text;
using analysis::with_commas;

const std::string& checked_output(const SessionSettings& settings,
                                  const recording::Recording& recording) {
  if (std::error_code ignored; std::filesystem::exists(settings.output, ignored)) {
    for (const std::string& input : files_of(settings.input, recording))
      refuse_to_overwrite(settings.output, input);
  }
  return settings.output;
}

double percent(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Session::Session(const Program& program, const SessionSettings& settings)
    : program_(program),
      settings_(settings),
      recording_(open_recording(program, settings.input)),
      file_(checked_output(settings, *recording_), !settings.writes_shard),
      dsos_(*recording_, settings.input.folders()),
      progress_(!settings.input.quiet) {}

uint32_t Session::jobs() const { return settings_.jobs != 0 ? settings_.jobs : usable_cores(); }

void Session::require_path() const {
  if (!recording_->has(iptng_perf_lacks_tnt)) return;
  fail(
      "{} was recorded with notnt, so it does not say which way branches went; record without "
      "notnt, or list what it has with `iptng script --itrace=qib`",
      settings_.input.name());
}

replay::Selection Session::selection(bool is_timed) const {
  replay::Selection selection = settings_.selection;
  const perf::Features& features = recording_->contents.features;
  if (!selection.cpus.empty()) {
    if (!recording_->has(iptng_perf_is_per_cpu)) {
      fail("-C cannot be used: {} was not recorded per cpu", settings_.input.name());
    }
    const auto highest = static_cast<uint32_t>(*selection.cpus.rbegin());
    if (features.cpu_count != 0 && highest >= features.cpu_count) {
      fail("there is no cpu {} in {}, which has {}", highest, settings_.input.name(),
           features.cpu_count);
    }
  }
  if (settings_.time.empty() && !settings_.last) return selection;

  if (!is_timed) {
    program_.warn(fmt::format("warning: {} is ignored, because the trace is decoded without time",
                              settings_.last ? "--last" : "--time"));
  } else if (settings_.last) {
    const uint64_t end = replay::time_range_of(*recording_).last;
    selection.times = {{.first = end - std::min(end, *settings_.last)}};
  } else if (!settings_.time.has_shares()) {
    selection.times = settings_.time.ranges({}, false);
    if (!settings_.is_time_relative) return selection;
    const uint64_t start = features.first_sample_time != 0
                               ? features.first_sample_time
                               : replay::time_range_of(*recording_).first;
    for (auto& [first, last] : selection.times) {
      first += std::min(start, ~first);
      last += std::min(start, ~last);
    }
  } else if (features.first_sample_time < features.last_sample_time) {
    selection.times =
        settings_.time.ranges({features.first_sample_time, features.last_sample_time}, false);
  } else {
    selection.times = settings_.time.ranges(replay::time_range_of(*recording_), true);
  }
  return selection;
}

const replay::Replay& Session::start(const replay::Decoding& decoding,
                                     const replay::Interest& interest,
                                     const replay::MakeFormatter& make_formatter) {
  const bool is_timed = recording_->has(iptng_perf_is_timed) && !decoding.is_timeless;
  replay::Selection selected = replay_ ? replay_->plan().request.selection : selection(is_timed);
  replay_.emplace(*recording_, replay::Request{decoding, std::move(selected), interest, jobs()},
                  make_formatter);
  replay_->on_progress(
      [this, total = replay_->plan().size()](uint64_t done) { progress_.show(done, total); });
  progress_.show(0, replay_->plan().size());
  opened_ = Clock::now();
  return *replay_;
}

const replay::Slice* Session::next() {
  const replay::Slice* slice = nullptr;
  try {
    slice = replay_->next();
  } catch (const FileShrunk& failure) {
    const std::string path = std::filesystem::absolute(settings_.input.path()).lexically_normal();
    failure_ = fmt::format("{} was cut short while in use: {}", path, failure.what());
  } catch (const iptng::Failure& failure) {
    failure_ = fmt::format("{}: {}", settings_.input.name(), failure.what());
  }
  if (slice == nullptr) {
    replay_->stop();
    progress_.clear();
    decoded_ = Clock::now();
  }
  return slice;
}

analysis::Errors Session::errors() const {
  analysis::Errors errors(replay_->problems());
  const std::vector<std::string>& damage = recording_->contents.damage.notes();
  if (settings_.selection.part.number == 1) errors.damage.insert(damage.begin(), damage.end());
  if (failure_) errors.damage.insert(*failure_);
  return errors;
}

void Session::warn_if_nothing_is_selected() const {
  const replay::Selection& selection = replay_->plan().request.selection;
  if (replay_->problems().trace_size != 0 || selection.is_everything() ||
      selection.part.total != 1) {
    return;
  }
  std::string message = "warning: the options select none of the trace";
  if (!selection.times.empty()) {
    const auto [first, last] = replay::time_range_of(*recording_);
    message += fmt::format(", which runs from {} to {}", seconds_text(first), seconds_text(last));
  }
  program_.warn(message);
}

int Session::finish() {
  // What was decoded before a failure is shown, but does not replace an older file.
  if (has_failed()) {
    file_.flush();
  } else {
    file_.complete();
  }
  report_doubts(program_, *recording_);
  const int status = report_errors(program_, settings_.input, errors());
  if (settings_.stats) print_statistics();
  return has_failed() ? 1 : status;
}

void Session::print_statistics() {
  constexpr std::array<std::string_view, replay::exit_count> reasons = {
      "at a packet other than TNT, TIP, CYC and MTC",
      "at the end of the bytes in hand",
      "for a record of the sideband, or an end of a range",
      "for an instruction sample",
      "at code that is missing, patched or in two mappings",
      "where the trace does not fit the code",
      "into or out of the kernel",
      "to format what it had found"};
  const replay::Statistics stats = replay_->statistics();
  const auto seconds = [](Clock::duration time) {
    return std::chrono::duration<double>(time).count();
  };
  const double merging =
      seconds(decoded_ - opened_) - stats.callers_seconds - stats.waiting_seconds;
  const uint64_t instructions = stats.fast_instructions + stats.careful_instructions;

  Output out(stderr, "standard error");
  out.print("Time:         {:9.3f} s in all\n", seconds(Clock::now() - began_));
  out.print("              {:9.3f} s to open the recording\n", seconds(opened_ - began_));
  out.print("              {:9.3f} s to decode and format, summed over {} thread{}\n",
            stats.decoding_seconds, stats.threads, stats.threads == 1 ? "" : "s");
  out.print("              {:9.3f} s to merge and use the batches\n", std::max(merging, 0.0));
  out.print("              {:9.3f} s to wait for other threads\n", stats.waiting_seconds);
  out.print("              {:9.3f} s to finish the report\n", seconds(Clock::now() - decoded_));
  out.print("Trace:        {} of {} bytes decoded\n", with_commas(stats.bytes),
            with_commas(recording_->trace_size()));
  out.print("Segments:     {}, of which {} started from a guess and {} had to be decoded again\n",
            with_commas(stats.segments), with_commas(stats.guesses),
            with_commas(stats.wrong_guesses));
  out.print("Instructions: {}, {:.2f}% of them on the fast path, in {} distinct blocks\n",
            with_commas(instructions), percent(stats.fast_instructions, instructions),
            with_commas(stats.blocks_decoded));
  out.print("The fast path was left:\n");
  for (size_t exit = 0; exit < reasons.size(); ++exit) {
    out.print("{:>13} times {}\n", with_commas(stats.exits[exit]), reasons[exit]);
  }
  out.flush();
}

}  // namespace iptng::tools
