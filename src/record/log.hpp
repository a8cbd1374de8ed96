// What the lines of the engine's log mean. Text points into the line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace iptng::record::log {

// The running thread starts a block of code.
struct Block {
  uint64_t address;
};

// The process starts to run a program.
struct Exec {
  std::string name;
};

// A file is loaded, and the next line says how far from its link-time addresses.
struct Loading {
  std::string_view path;
};
struct Loaded {
  uint64_t bias;
};
struct Unloaded {
  uint64_t address;
};

// Another thread runs. The engine numbers threads by slots, from 1, and reuses them.
struct Scheduled {
  uint32_t slot;
};

struct SystemCall {
  enum class Effect { none, new_thread, new_process, thread_ends, process_ends };

  Effect effect = Effect::none;
  uint32_t child = 0;
};

// The running thread takes a signal, and the first frame that follows says where.
struct Signal {
  bool fault;  // Of a kind that an instruction raises.
  bool fatal;
};
struct Frame {
  uint64_t address;
};

using Event =
    std::variant<Block, Exec, Loading, Loaded, Unloaded, Scheduled, SystemCall, Signal, Frame>;

// Most kinds of line mean nothing to us.
std::optional<Event> parse(std::string_view line);

// The first line of `text`, with its end, or nothing if it is incomplete. A message about a file
// that breaks into the report of a system call counts as a new line.
std::string_view first_line(std::string_view text);

}  // namespace iptng::record::log
