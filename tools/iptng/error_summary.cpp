#include "iptng/error_summary.hpp"

#include <algorithm>
#include <cstdio>

namespace iptng::tools {
namespace {

// Rarer causes are summed up in one line.
constexpr size_t max_causes_shown = 20;

std::string errors(uint64_t count) {
  return with_commas(count) + (count == 1 ? " error" : " errors");
}

std::string short_name(const Dso& dso) {
  if (dso.status == Dso::Status::no_file) return "anonymous memory";
  return printable(std::string_view(dso.name).substr(dso.name.rfind('/') + 1));
}

bool depends_on_code(iptng_error error) {
  return error == iptng_error_no_code || error == iptng_error_mismatch ||
         error == iptng_error_endless_loop;
}

}  // namespace

std::string with_commas(uint64_t number) {
  std::string text = std::to_string(number);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return result;
}

void ErrorSummary::add(iptng_error error, uint64_t address, const Dso* dso, uint64_t count) {
  const bool in_kernel = address >> 63 != 0;
  // One copy of the kernel's memory would supply it and all its modules.
  if (in_kernel && dso != nullptr && dso->status == Dso::Status::missing) dso = nullptr;
  const Cause cause =
      depends_on_code(error) ? Cause{error, dso, in_kernel} : Cause{error, nullptr, false};
  causes_.try_emplace(cause, Tally{.first_address = address}).first->second.count += count;
}

std::string ErrorSummary::explain_missing_code(const Cause& cause, const Tally& tally) const {
  const Dso* const dso = cause.dso;
  if (dso != nullptr && dso->status == Dso::Status::found) {
    return fmt::format(
        "no instruction can be read, first at {:#x}; is this the file that ran, and was it outside "
        "a virtual machine? See `iptng info`",
        tally.first_address);
  }
  if (input_.is_raw()) {
    return fmt::format("no code, first at {:#x}; list it in a file for --sections",
                       tally.first_address);
  }
  if (cause.in_kernel && (dso == nullptr || dso->status != Dso::Status::changed)) {
    return "the kernel's code was not saved; record with `perf record --kcore`, or only user "
           "code with `-e intel_pt//u`";
  }
  if (dso == nullptr) {
    return fmt::format(
        "nothing is mapped, first at {:#x}; the recording lacks the mapping, so "
        "record again with a larger buffer (`perf record -m`)",
        tally.first_address);
  }
  switch (dso->status) {
    case Dso::Status::changed:
      return "it has changed since the recording (wrong build id); try --symfs or --buildid-dir "
             "with the old one";
    case Dso::Status::no_file:
      return "code made at run time is in no file; try `perf inject --jit`";
    default: return "not found; try --symfs";
  }
}

std::string ErrorSummary::explain(const Cause& cause, const Tally& tally) const {
  switch (cause.error) {
    case iptng_error_no_code: return explain_missing_code(cause, tally);
    case iptng_error_mismatch:
    case iptng_error_endless_loop:
      return fmt::format("the trace does not match the code, first at {:#x}; {}",
                         tally.first_address,
                         input_.is_raw() ? "check the files and addresses in --sections"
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

int ErrorSummary::report() const {
  std::fflush(stdout);  // On a terminal the summary then comes last.
  for (const std::string& message : damage_) program_.warn(printable(message));

  std::vector<std::pair<uint64_t, std::string>> lines;
  for (const auto& [cause, tally] : causes_) {
    const std::string where = cause.dso != nullptr ? " in " + short_name(*cause.dso)
                              : cause.in_kernel    ? " in the kernel"
                                                   : "";
    lines.emplace_back(tally.count,
                       fmt::format("{}{}: {}", errors(tally.count), where, explain(cause, tally)));
  }
  std::ranges::sort(lines, std::greater{});

  uint64_t rest = 0;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (index < max_causes_shown) {
      program_.warn(lines[index].second);
    } else {
      rest += lines[index].first;
    }
  }
  if (rest != 0) program_.warn(errors(rest) + " of other causes");
  const bool is_clean = causes_.empty() && damage_.empty();
  return failed_ || (input_.strict && !is_clean) ? 1 : 0;
}

}  // namespace iptng::tools
