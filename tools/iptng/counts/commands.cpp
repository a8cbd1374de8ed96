#include <fmt/format.h>

#include <charconv>

#include "analysis/counts/counting.hpp"
#include "analysis/counts/reports.hpp"
#include "analysis/counts/shard_check.hpp"
#include "analysis/profiles/compiler_formats.hpp"
#include "analysis/text.hpp"
#include "common/input_file.hpp"
#include "iptng/counts/settings.hpp"
#include "iptng/error_summary.hpp"
#include "platform/cores.hpp"

namespace iptng::tools::counts {
namespace {

using Format = ReportSettings::Format;

void warn_of_all(const Program& program, const std::vector<std::string>& complaints) {
  for (const std::string& line : complaints) program.warn(analysis::printable(line));
}

void check(const ReportSettings& settings) {
  const bool has_rows = settings.format == Format::table || settings.format == Format::json;
  if (settings.is_inclusive && !has_rows)
    throw Failure("--inclusive is for a table or for JSON", 2);
  if (!settings.binary.empty() && !settings.is_for_compiler()) {
    throw Failure("--binary is for the formats llvm, gcc and bolt", 2);
  }
}

std::string compilers_profile(const Counts& counts, const InputSettings& input,
                              const ReportSettings& settings) {
  using namespace analysis::profiles;
  const auto write = settings.format == Format::llvm  ? llvm_profile
                     : settings.format == Format::gcc ? gcc_profile
                                                      : bolt_profile;
  const ChosenBinary chosen = choose_binary(counts, settings.binary);
  if (!chosen.path.empty()) {
    Code code(chosen.counts.binaries.begin()->second, chosen.path, input.folders());
    return write(code);
  }
  const FoundCode found(chosen.counts, input.folders(), input.opened_path());
  if (!found.complaints().empty())
    fail("{}; give the file that ran with --binary", found.complaints().front());
  std::string profile;
  found.for_each([&](Code& code) { profile = write(code); });
  return profile;
}

std::string report(const Program& program, const Counts& counts, const InputSettings& input,
                   const ReportSettings& settings, bool skip_binaries, uint32_t threads) {
  if (settings.format == Format::edges) return edges_report(counts.edges);
  if (settings.is_for_compiler()) return compilers_profile(counts, input, settings);

  const FoundCode code(counts, input.folders(), input.opened_path());
  warn_of_all(program, code.complaints());
  if (!code.complaints().empty() && !skip_binaries) {
    fail(
        "give the binaries that ran with --symfs or --buildid-dir, or do without their names and "
        "lines with --skip-binaries");
  }
  if (settings.format == Format::table) return profile_table(code, settings.grouping(), threads);
  if (settings.format == Format::json) return profile_json(code, settings.grouping(), threads);

  Lcov lcov = lcov_report(code, settings.all_sources);
  warn_of_all(program, lcov.warnings);
  if (lcov.text.empty())
    program.warn("warning: there are no source lines to report; build with -g");
  return std::move(lcov.text);
}

// Sums the shards of any number of files, and notes what is wrong with them.
struct ShardSum {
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
        shard_check.add(name, shard.origin);
        sum.add(shard.counts);
        all_raw = all_raw && shard.origin.is_raw;
        if (shard.is_version_1) of_version_1.push_back(name);
      }
    } catch (const iptng::Failure& failure) {
      unreadable.push_back(subject + failure.what());
    } catch (const Failure& failure) {
      unreadable.push_back(subject + failure.what());
    }
  }

  Counts sum;
  ShardCheck shard_check;
  std::vector<std::string> unreadable;
  bool all_raw = true;
  std::vector<std::string> of_version_1;
};

}  // namespace

replay::Part parse_part(std::string_view text) {
  const auto number_in = [](std::string_view digits) {
    uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, value).ptr == end ? value : 0;
  };
  const size_t slash = text.find('/');
  const replay::Part part{number_in(text.substr(0, slash)), number_in(text.substr(slash + 1))};
  if (slash == std::string_view::npos || !part.is_valid()) {
    fail("expected K/N, with K from 1 to N, and N up to {}",
         analysis::with_commas(replay::Part::max_total));
  }
  return part;
}

std::optional<Counts> count(Session& session, const SessionSettings& settings, Wanted wanted) {
  if (!session.recording().has(iptng_perf_has_branches)) {
    fail("{} has no control flow to count: it was recorded with branch=0", settings.input.name());
  }
  session.require_path();
  const replay::Replay& replay =
      session.start({}, wanted.interest(), replay::make_silent_formatter);
  while (session.next() != nullptr) {
  }
  if (session.has_failed()) return std::nullopt;
  session.warn_if_nothing_is_selected();
  return collect(replay, wanted);
}

int run_count(const Program& program, const CountSettings& settings) {
  const ReportSettings& wishes = settings.report;
  check(wishes);
  if (settings.writes_shard && wishes.needs_stacks())
    fail("a shard has no stacks, which this profile needs");
  if (wishes.needs_stacks()) return profile_stacks(program, settings);
  Session session(program, settings);
  if (settings.writes_shard) session.file().refuse_terminal("a shard");
  if (!wishes.is_text()) session.file().refuse_terminal("this format");

  const bool lists_edges = wishes.format == Format::edges;
  auto counts = count(session, settings,
                      {.edges = settings.writes_shard || lists_edges,
                       .binaries = settings.writes_shard || !lists_edges,
                       .call_sites = settings.writes_shard || wishes.is_for_compiler()});
  if (counts && settings.writes_shard) {
    counts->errors = session.errors();
    session.output().write(
        encode({origin_of(session.plan(), settings.input.name()), std::move(*counts)}));
  } else if (counts) {
    session.output().write(report(program, *counts, settings.input, wishes, true, session.jobs()));
  }
  return session.finish();
}

int run_merge(const Program& program, const MergeSettings& settings) {
  for (const std::string& path : settings.shards) refuse_to_overwrite(settings.output, path);
  refuse_to_overwrite(settings.output, settings.input.file);
  if (!settings.input.file.empty() &&
      !recording::PackedCode(settings.input.opened_path()).exists()) {
    fail("{} is not made by `iptng archive`, and so has no binaries", settings.input.name());
  }
  check(settings.report);
  OutputFile file(settings.output, true);
  if (!settings.report.is_text()) file.refuse_terminal("this format");

  ShardSum shards;
  for (const std::string& path : settings.shards) shards.add_file(path);
  const std::vector<std::string> complaints = shards.shard_check.complaints();
  warn_of_all(program, shards.unreadable);
  warn_of_all(program, complaints);
  if (!shards.unreadable.empty() || !complaints.empty()) return 1;

  InputSettings input = settings.input;
  if (shards.all_raw) input.raw_trace = settings.shards.front();  // Advice on errors depends on it.
  if (!shards.of_version_1.empty()) {
    shards.sum.errors.undecodable_size = 0;  // It is not known.
    if (settings.report.is_for_compiler()) {
      program.warn(
          fmt::format("warning: {}{} of version 1, which lacks the targets of indirect calls; "
                      "count again to get those",
                      shards.of_version_1.front(),
                      shards.of_version_1.size() == 1 ? " is a shard" : " and others are shards"));
    }
  }
  file.output().write(
      report(program, shards.sum, input, settings.report, settings.skip_binaries, usable_cores()));
  file.complete();
  return report_errors(program, input, shards.sum.errors);
}

}  // namespace iptng::tools::counts
