#include "iptng/error_summary.hpp"

#include <algorithm>
#include <cstdio>

#include "analysis/text.hpp"

namespace iptng::tools {
namespace {

using analysis::printable;
using Cause = analysis::Errors::Cause;
using Occurrences = analysis::Errors::Occurrences;
using Status = analysis::Dso::Status;

// Rarer causes are summed up in one line.
constexpr size_t max_causes_shown = 20;

std::string errors_text(uint64_t count) {
  return analysis::with_commas(count) + (count == 1 ? " error" : " errors");
}

// Neither 0% nor 100%, unless it is.
std::string share_text(uint64_t part, uint64_t whole) {
  const double percent =
      100 * static_cast<double>(part) / static_cast<double>(std::max(part, whole));
  if (percent < 0.1) return "less than 0.1%";
  return percent > 99.9 && part < whole ? "more than 99.9%" : fmt::format("{:.1f}%", percent);
}

std::string explain_missing_code(const Cause& cause, const Occurrences& tally, bool is_raw) {
  if (cause.binary == analysis::null_page) {
    return fmt::format("the program jumped to {:#x}, where nothing can be mapped",
                       tally.first_address);
  }
  const bool is_mapped = !cause.binary.empty();
  if (is_mapped && cause.status == Status::found) {
    return fmt::format(
        "no instruction can be read, first at {:#x}; is this the file that ran, and was it outside "
        "a virtual machine? See `iptng info`",
        tally.first_address);
  }
  if (is_raw) {
    return fmt::format("no code, first at {:#x}; list it in a file for --sections",
                       tally.first_address);
  }
  if (cause.in_kernel && (!is_mapped || cause.status != Status::changed)) {
    return "the kernel's code was not saved; record with `perf record --kcore`, or only user "
           "code with `-e intel_pt//u`";
  }
  if (!is_mapped) {
    return fmt::format(
        "nothing is mapped, first at {:#x}; either the program jumped there by mistake, or the "
        "record of the mapping was lost",
        tally.first_address);
  }
  switch (cause.status) {
    case Status::changed:
      return "it has changed since the recording (wrong build id); try --symfs or --buildid-dir "
             "with the old one";
    case Status::no_file: return "code made at run time is in no file; try `perf inject --jit`";
    default: return "not found; try --symfs";
  }
}

std::string explain(const Cause& cause, const Occurrences& tally, bool is_raw) {
  switch (cause.error) {
    case iptng_error_no_code: return explain_missing_code(cause, tally, is_raw);
    case iptng_error_mismatch:
    case iptng_error_endless_loop:
      return fmt::format("the trace does not match the code, first at {:#x}; {}",
                         tally.first_address,
                         is_raw ? "check the files and addresses in --sections"
                                : "if other code ran, give that with --symfs");
    case iptng_error_overflow:
      return "the processor's buffer overflowed; record fewer timing packets, or less code with "
             "`perf record --filter`";
    case iptng_error_lost:
      return "trace was lost because the buffer filled up; record with a larger one (`perf record "
             "-m,SIZE`, `iptng record --max-size`)";
    case iptng_error_bad_packet:
      return "bad packet; the trace is damaged, so record or copy it again";
    default: return iptng_stream_strerror(cause.error);
  }
}

}  // namespace

void report_doubts(const Program& program, const recording::Recording& recording, Doubts doubts) {
  std::fflush(stdout);
  std::map<std::string_view, std::set<std::string_view>> names_by_doubt;
  for (size_t index = 0; index < recording.binaries.size(); ++index) {
    const recording::Binary& binary = recording.binaries[index];
    if ((doubts == Doubts::of_all_code || recording.code.has_read(binary)) && *binary.doubt != '\0')
      names_by_doubt[binary.doubt].insert(binary.name);
  }
  for (const auto& [doubt, names] : names_by_doubt) {
    const std::string others =
        names.size() > 1
            ? fmt::format(". The same holds for {} more; see `iptng info`", names.size() - 1)
            : "";
    program.warn(fmt::format("warning: {} may not be the code that ran: {}{}",
                             printable(*names.begin()), doubt, others));
  }
}

int report_errors(const Program& program, const InputSettings& input,
                  const analysis::Errors& errors) {
  std::fflush(stdout);  // On a terminal the summary then comes last.
  if (!input.archive.damage.empty()) program.warn(input.name() + ": " + input.archive.damage);
  for (const std::string& message : errors.damage) program.warn(printable(message));

  std::vector<std::pair<uint64_t, std::string>> lines;
  for (const auto& [cause, tally] : errors.causes) {
    const std::string where = !cause.binary.empty()
                                  ? " in " + printable(analysis::without_folder(cause.binary))
                              : cause.in_kernel ? " in the kernel"
                                                : "";
    lines.emplace_back(tally.count, fmt::format("{}{}: {}", errors_text(tally.count), where,
                                                explain(cause, tally, input.is_raw())));
  }
  std::ranges::sort(lines, std::greater{});

  uint64_t rest = 0;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (index < max_causes_shown) {
      program.warn(lines[index].second);
    } else {
      rest += lines[index].first;
    }
  }
  if (rest != 0) program.warn(errors_text(rest) + " of other causes");
  if (errors.undecodable_size != 0) {
    program.warn(share_text(errors.undecodable_size, errors.trace_size) +
                 " of the trace could not be decoded");
  }
  return input.strict && !(errors.empty() && input.archive.damage.empty()) ? 1 : 0;
}

}  // namespace iptng::tools
