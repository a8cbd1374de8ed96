#include <fmt/format.h>

#include <charconv>

#include "common/input_file.hpp"
#include "iptng/counts/counting.hpp"
#include "iptng/counts/reports.hpp"
#include "iptng/counts/roll_call.hpp"
#include "iptng/error_summary.hpp"
#include "iptng/output_file.hpp"

namespace iptng::tools::counts {
namespace {

using Format = ReportSettings::Format;

std::string edges_report(const Counts& counts) {
  std::string text;
  for (const auto& [edge, count] : counts.edges) {
    fmt::format_to(std::back_inserter(text), "{:x} {:x} {}\n", edge.from, edge.to, count);
  }
  return text;
}

void warn_of_all(const Program& program, const std::vector<std::string>& complaints) {
  for (const std::string& line : complaints) program.warn(printable(line));
}

std::string report(const Program& program, const Counts& counts, const InputSettings& input,
                   const ReportSettings& settings, bool skip_binaries) {
  if (settings.format == Format::edges) return edges_report(counts);

  const FoundCode code(counts, input);
  warn_of_all(program, code.complaints());
  if (!code.complaints().empty() && !skip_binaries) {
    fail(
        "give the binaries that ran with --symfs or --buildid-dir, or do without their names and "
        "lines with --skip-binaries");
  }
  if (settings.format != Format::lcov) return profile_report(code, settings);

  Lcov lcov = lcov_report(code, settings);
  if (!lcov.left_out.empty()) program.warn(lcov.left_out);
  if (lcov.text.empty())
    program.warn("warning: there are no source lines to report; build with -g");
  return std::move(lcov.text);
}

// Returns the exit status.
int sum_up_errors(const Program& program, const InputSettings& input, const Counts& counts) {
  Binaries binaries(input);
  ErrorSummary summary(program, input);
  for (const std::string& line : counts.damage) summary.add_damage(line);
  for (const auto& [cause, occurrences] : counts.errors) {
    const Dso* const dso =
        cause.binary.empty() ? nullptr : &binaries.get(cause.binary, "", cause.status);
    summary.add(cause.error, occurrences.first_address, dso, occurrences.count);
  }
  return summary.report();
}

// Sums the shards of any number of files, and notes what is wrong with them.
struct Merger {
  // A file may hold several, one after another, as in the output of a job runner.
  void add_file(const std::string& path) {
    std::string subject;
    try {
      InputFile file(path);
      auto bytes = file.load();
      for (size_t place = 1; place == 1 || !bytes.empty(); ++place) {
        const std::string name =
            place == 1 ? file.path() : fmt::format("{} (item {})", file.path(), place);
        subject = name + ' ';
        const Shard shard = decode_shard(bytes);
        roll_call.add(name, shard.origin);
        sum.add(shard.counts);
        all_raw = all_raw && shard.origin.is_raw;
      }
    } catch (const Failure& failure) {
      unreadable.push_back(subject + failure.what());
    }
  }

  Counts sum;
  RollCall roll_call;
  std::vector<std::string> unreadable;
  bool all_raw = true;
};

}  // namespace

Part Part::parse(std::string_view text) {
  const auto number_in = [](std::string_view digits) {
    uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, value).ptr == end ? value : 0;
  };
  const size_t slash = text.find('/');
  const Part part{number_in(text.substr(0, slash)), number_in(text.substr(slash + 1))};
  if (slash == std::string_view::npos || !part.is_valid()) {
    fail("expected K/N, with K from 1 to N, and N up to {}", with_commas(max_total));
  }
  return part;
}

int run_count(const Program& program, const CountSettings& settings) {
  const InputSettings& input = settings.input;
  refuse_to_overwrite(settings.report.output, input.path());
  const OutputFile output(settings.report.output);
  if (settings.shard && output.is_terminal()) fail("a shard is not text; name a file with -o");

  const auto recording =
      input.is_raw() ? open_raw_recording(program, input) : open_perf_recording(input);
  Shard result;
  result.counts = count(*recording, settings);
  if (settings.shard) {
    result.origin = origin_of(*recording, input, *settings.shard);
    output.write(encode(result));
  } else {
    output.write(report(program, result.counts, input, settings.report, true));
  }
  return sum_up_errors(program, input, result.counts);
}

int run_merge(const Program& program, const MergeSettings& settings) {
  for (const std::string& path : settings.shards) refuse_to_overwrite(settings.report.output, path);
  const OutputFile output(settings.report.output);

  Merger merger;
  for (const std::string& path : settings.shards) merger.add_file(path);
  const std::vector<std::string> complaints = merger.roll_call.complaints();
  warn_of_all(program, merger.unreadable);
  warn_of_all(program, complaints);
  if (!merger.unreadable.empty() || !complaints.empty()) return 1;

  InputSettings input = settings.input;
  if (merger.all_raw) input.raw_trace = settings.shards.front();  // Advice on errors depends on it.
  output.write(report(program, merger.sum, input, settings.report, settings.skip_binaries));
  return sum_up_errors(program, input, merger.sum);
}

}  // namespace iptng::tools::counts
