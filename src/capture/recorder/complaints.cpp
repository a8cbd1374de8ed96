#include "recorder/complaints.hpp"

#include <algorithm>
#include <array>

namespace iptng::record {
namespace {

constexpr size_t most_lines = 100;
constexpr size_t most_programs = 20;

// These start Valgrind's long accounts of a crash, which is the program's own affair and is in the
// trace, and its advice to its own developers. An instruction that it lacks has a line before this.
constexpr std::array<std::string_view, 5> starts_of_digressions = {
    "Process terminating with default action", "valgrind: Unrecognised instruction",
    "You may be able to write your own handler", "host stacktrace:", "Stack overflow in thread"};

// Valgrind goes on after these, but has made the program fail.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> refusal_lines = {{
    {"unhandled instruction bytes", "an instruction that it does not know"},
    {"Can't execute setuid", "a program that has privileges of its own"},
    {"Unsupported clone() flags", "a kind of clone() that it does not know"},
}};

// Without "==PID== " or "--PID-- ", and without blanks.
std::string_view content_of(std::string_view line) {
  if (line.starts_with("==") || line.starts_with("--")) {
    line.remove_prefix(std::min(line.size(), line.find_first_not_of("=-0123456789")));
  }
  return line.substr(std::min(line.size(), line.find_first_not_of(' ')));
}

}  // namespace

void Complaints::add_text(uint32_t pid, std::string_view text) {
  Speaker& speaker = speakers_[pid];
  for (const char letter : text) {
    if (letter != '\n') {
      speaker.unfinished_line += letter;
      continue;
    }
    add_line(speaker, content_of(speaker.unfinished_line));
    speaker.unfinished_line.clear();
  }
}

void Complaints::add_line(Speaker& speaker, std::string_view line) {
  const auto starts_line = [&](std::string_view start) { return line.starts_with(start); };
  speaker.is_muted = speaker.is_muted || std::ranges::any_of(starts_of_digressions, starts_line);
  // Valgrind has read no symbols, so its backtraces say nothing.
  if (speaker.is_muted || line.empty() || starts_line("at 0x") || starts_line("by 0x")) return;

  speaker.has_complained = true;
  for (const auto& [words, what] : refusal_lines) {
    if (line.find(words) != std::string_view::npos) refusals.insert("refused " + std::string(what));
  }
  if (starts_line("valgrind: ")) line = content_of(line.substr(line.find(' ')));
  if (lines.size() < most_lines && std::ranges::count(lines, line) == 0) lines.emplace_back(line);
}

bool Complaints::has_fresh_text(uint32_t pid) const {
  const auto speaker = speakers_.find(pid);
  return speaker != speakers_.end() && speaker->second.has_complained;
}

void Complaints::add_abandoned(const std::string& program) {
  if (refusals.size() < most_programs) refusals.insert("gave up on " + program);
}

void Complaints::add_untraced(const std::string& program) {
  if (untraced.size() < most_programs) untraced.insert(program);
}

}  // namespace iptng::record
