// One line of the listing, before it is text or JSON, and the lookups that both forms need.
#pragma once

#include <fmt/core.h>

#include <set>
#include <span>

#include "analysis/dsos.hpp"
#include "analysis/listing/cycle_counter.hpp"
#include "analysis/listing/thread_stack.hpp"
#include "iptng/script/fields.hpp"
#include "replay/formatter.hpp"

namespace iptng::tools::script {

using namespace analysis::listing;

// What the lines of one event have in common.
struct Event {
  enum class Source : uint8_t {
    branch,
    instruction,
    cycles,
    frequency,
    other_trace,
    sample,
    record
  };

  [[nodiscard]] bool is_branch() const { return source == Source::branch; }
  [[nodiscard]] bool is_from_trace() const { return source <= Source::other_trace; }

  std::string name;
  Source source = Source::sample;
  EventClass kind = EventClass::hardware;
  Fields fields = 0;  // None hides its lines, unless they are those of records.
};

// The parts of a line that are plain values.
struct LineValues {
  const Event* event = nullptr;  // Null for a branch that is not listed, but may change a stack.
  recording::View view;
  uint64_t time = 0;
  uint64_t period = 1;
  uint64_t ip = 0;
  uint64_t addr = 0;  // Of a branch: its target.
  Work totals{};      // Of its queue. Without CYC packets the cycles are TSC ticks.
  uint32_t flags = 0;
  int32_t cpu = -1;
  perf::Header record{};  // If it comes from one.
  uint8_t insn_size = 0;
  uint8_t cbr = 0;
  bool are_cycles_exact = false;
  bool follows_gap = false;
};

struct Line : LineValues {
  std::span<const uint8_t> insn{};                   // Empty if the decoder has not seen it.
  std::string_view details{};                        // The field `synth`, or a record's text.
  const std::vector<uint64_t>* callchain = nullptr;  // Addresses, innermost first.

  // These depend on earlier lines. A Sequence fills them in.
  size_t depth = 0;
  std::optional<Work> ipc{};
  const std::vector<TakenBranch>* last_branches = nullptr;
  const std::pair<uint32_t, std::string>* source_code = nullptr;  // A line's number and text.
};

// How the fields are written.
struct Style {
  bool json = false;
  bool nanoseconds = false;
  bool keeps_mangling = false;
  bool has_full_paths = false;  // Of source files.
  bool shows_inlined = false;
  bool pads_files = false;
  bool disassembles = false;  // Wherever the bytes of an instruction would be.
  uint32_t max_blocks = UINT32_MAX;
  uint32_t max_frames = UINT32_MAX;                // Of a call chain that was recorded.
  bool hides_call_chains = false;                  // Likewise.
  std::set<std::string, std::less<>> last_frames;  // A call chain ends with any of these functions.

  [[nodiscard]] std::string_view name_of(const symbols::Symbol& symbol) const {
    return keeps_mangling ? symbol.linkage_name : symbol.name();
  }
};

class Printer {
 public:
  virtual ~Printer() = default;
  virtual void print(const Line& line, replay::Output& output) = 0;
  virtual void print_error(const replay::Sample& sample, replay::Output& output) = 0;
};

// As printf's %#x, which gives 0 no prefix.
inline std::string c_hex(uint64_t value) { return value == 0 ? "0" : fmt::format("{:#x}", value); }

// The words for an error sample.
std::string_view error_message(const replay::Sample& sample);

// "FILE:LINE", or else "BINARY[ADDRESS]". Empty where perf prints no line.
std::string source_line(const analysis::Place& place, const Style& style);

// The address whose function a call or a return is about. 0 for other branches.
inline uint64_t subject_of(const LineValues& branch) {
  if ((branch.flags & (flag::call | flag::trace_begin)) != 0) return branch.addr;
  return (branch.flags & (flag::ret | flag::trace_end)) != 0 ? branch.ip : 0;
}

// As perf shows an address in a call chain: by its offset, if it is in a user's file.
uint64_t offset_or_address(const analysis::Place& place);

// The part of a line's call chain that is shown.
std::span<const uint64_t> shown_frames(const Line& line, const Style& style,
                                       analysis::Locator& locator);

// The field `misc`.
std::string misc_letters(const perf::Header& record);

// The instruction at a line's `ip`, from its file if need be. Empty if there is none.
std::span<const uint8_t> instruction_of(const Line& line, analysis::Locator& locator);

}  // namespace iptng::tools::script
