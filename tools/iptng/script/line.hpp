// One line of the listing, before it is text or JSON, and the lookups that both forms need.
#pragma once

#include <fmt/core.h>

#include <span>

#include "iptng/samples.hpp"
#include "iptng/script/fields.hpp"

namespace iptng::tools::script {

// What the lines of one event have in common.
struct Event {
  std::string name;
  EventClass kind = EventClass::hardware;
  Fields fields = 0;       // None hides its lines.
  bool is_branch = false;  // `addr` is a target, and comes behind `ip`.
};

struct Line {
  const Event& event;
  const Sample& sample;
  uint64_t time = 0;
  uint64_t period = 1;
  uint64_t ip = 0;
  uint64_t addr = 0;
  uint32_t flags = 0;
  std::span<const uint8_t> insn{};                   // Empty if the decoder has not seen it.
  std::string_view details{};                        // For the field `synth`.
  const std::vector<uint64_t>* callchain = nullptr;  // If recorded: addresses, innermost first.
};

class Printer {
 public:
  virtual ~Printer() = default;
  virtual void print(const Line& line) = 0;
  virtual void print_error(const Sample& sample) = 0;
};

// As printf's %#x, which gives 0 no prefix.
inline std::string c_hex(uint64_t value) { return value == 0 ? "0" : fmt::format("{:#x}", value); }

// The words for an error sample.
std::string_view error_message(const Sample& sample);

// "FILE:LINE", or else "BINARY[ADDRESS]". Empty where perf prints no line.
std::string source_line(const Place& place);

// The instruction at a line's `ip`, from its file if need be. Empty if there is none.
std::vector<uint8_t> instruction_of(const Line& line, Samples& samples);

}  // namespace iptng::tools::script
