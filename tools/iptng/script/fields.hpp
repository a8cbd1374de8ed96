// The fields of -F. As in perf, they are chosen for each class of events.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace iptng::tools::script {

using Fields = uint32_t;

namespace field {
enum : Fields {
  comm = 1 << 0,
  pid = 1 << 1,
  tid = 1 << 2,
  cpu = 1 << 3,
  time = 1 << 4,
  period = 1 << 5,
  event = 1 << 6,
  flags = 1 << 7,
  synth = 1 << 8,
  addr = 1 << 9,
  ip = 1 << 10,
  sym = 1 << 11,
  symoff = 1 << 12,
  dso = 1 << 13,
  srcline = 1 << 14,
  insnlen = 1 << 15,
  insn = 1 << 16,
  disasm = 1 << 17,
  misc = 1 << 18,
  srccode = 1 << 19,
  callindent = 1 << 20,
  ipc = 1 << 21,
  brstack = 1 << 22,
  brstacksym = 1 << 23,
  brstackoff = 1 << 24,
  brstackinsn = 1 << 25,
  brstackinsnlen = 1 << 26,

  of_branch_list = brstack | brstacksym | brstackoff,
  of_branch_code = brstackinsn | brstackinsnlen
};
}  // namespace field

// Branches, instructions and transactions are hardware events. The rest of what comes from the
// trace is synthetic.
enum class EventClass : uint8_t {
  hardware,
  software,
  tracepoint,
  raw,
  breakpoint,
  synthetic,
  other
};
constexpr size_t event_class_count = 7;

// All that -F takes, with commas between.
std::string field_names();

class FieldChoice {
 public:
  // Takes one -F: "[CLASS:]FIELD,...", or the same with + or - before each field. Fails with the
  // cause if perf would.
  void choose(std::string_view text);

  // `usual`, as the user has changed or replaced it.
  [[nodiscard]] Fields fields(EventClass kind, Fields usual) const;

  // Whether any field but `flags` was named, which ends the showing of branch targets unasked.
  [[nodiscard]] bool is_customised(EventClass kind) const { return of(kind).customised; }

 private:
  struct Change {
    std::optional<Fields> list;
    Fields added = 0;
    Fields removed = 0;
    bool customised = false;
  };

  [[nodiscard]] const Change& of(EventClass kind) const {
    return changes_[static_cast<size_t>(kind)];
  }

  std::array<Change, event_class_count> changes_;
};

}  // namespace iptng::tools::script
