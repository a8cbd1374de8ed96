#include "record/log.hpp"

#include <sched.h>

#include <charconv>
#include <csignal>

namespace iptng::record::log {
namespace {

// Reads a line from left to right. A step that fails consumes nothing.
struct Scanner {
  std::string_view rest;

  bool take(std::string_view text) {
    if (!rest.starts_with(text)) return false;
    rest.remove_prefix(text.size());
    return true;
  }

  bool skip_past(std::string_view text) {
    const size_t at = rest.find(text);
    if (at == std::string_view::npos) return false;
    rest.remove_prefix(at + text.size());
    return true;
  }

  template <class Number>
  bool number(Number& value, int base = 10) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value, base);
    if (error != std::errc{}) return false;
    rest.remove_prefix(static_cast<size_t>(end - rest.data()));
    return true;
  }
};

// The kernel's name for a process, from a command line whose spaces are escaped.
std::string program_name(std::string_view command) {
  std::string name;
  for (size_t at = 0; at < command.size() && command[at] != ' '; ++at) {
    if (command[at] == '\\' && at + 1 < command.size()) ++at;
    name += command[at];
    if (command[at] == '/') name.clear();
  }
  return name.substr(0, 15);
}

// SYSCALL[70,1](56) sys_clone ( 3d0f00, ... ) --> [pre-success] Success(0x47)
std::optional<Event> system_call(Scanner line) {
  using enum SystemCall::Effect;
  enum : uint32_t { clone = 56, fork = 57, vfork = 58, exit = 60, exit_group = 231 };

  uint32_t number = 0;
  if (!line.skip_past("](") || !line.number(number) || line.take(") ...")) return std::nullopt;
  if (number == exit) return SystemCall{thread_ends};
  if (number == exit_group) return SystemCall{process_ends};
  if (number != clone && number != fork && number != vfork) return SystemCall{};

  uint32_t child = 0;
  uint64_t flags = 0;
  if (line.skip_past(" created child ") && line.number(child))
    return SystemCall{new_process, child};
  if (line.skip_past("( ") && line.number(flags, 16) && (flags & CLONE_VM) != 0 &&
      line.skip_past("Success(0x") && line.number(child, 16)) {
    return SystemCall{new_thread, child};
  }
  return SystemCall{};
}

Signal signal_of(Scanner line, bool fatal) {
  int number = 0;
  line.number(number);
  return {number == SIGILL || number == SIGBUS || number == SIGFPE || number == SIGSEGV, fatal};
}

// What follows "==PID== " or "--PID-- ".
std::optional<Event> message(Scanner line) {
  uint64_t address = 0;
  uint64_t linked = 0;
  uint32_t slot = 0;
  if (line.take("  SCHED[") && line.number(slot) && line.take("]:  acquired lock")) {
    return Scheduled{slot};
  }
  if (line.take("Command: ")) return Exec{program_name(line.rest)};
  if (line.take("Reading syms from ") && !line.rest.ends_with("/lackey-amd64-linux")) {
    return Loading{line.rest};
  }
  if (line.take("   svma 0x") && line.number(linked, 16) && line.take(", avma 0x") &&
      line.number(address, 16)) {
    return Loaded{address - linked};
  }
  if (line.take("Discarding syms at 0x") && line.number(address, 16)) return Unloaded{address};
  if (line.take("delivering signal ")) return signal_of(line, false);
  if (line.take("Process terminating with default action of signal ")) return signal_of(line, true);
  if (line.take("   at 0x") && line.number(address, 16)) return Frame{address};
  return std::nullopt;
}

}  // namespace

std::string_view first_line(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n') + 1);
  Scanner call{line};
  if (call.take("SYSCALL[") && call.skip_past("](") &&
      (call.take("9) sys_mmap") || call.take("10) sys_mprotect") || call.take("11) sys_munmap")) &&
      call.skip_past(" )--")) {
    return line.substr(0, line.size() - call.rest.size() - 2);
  }
  return line;
}

std::optional<Event> parse(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  Scanner scanner{line};
  uint64_t number = 0;
  if (scanner.take("SB ") && scanner.number(number, 16)) return Block{number};
  if (scanner.take("SYSCALL[")) return system_call(scanner);
  if ((scanner.take("--") || scanner.take("==")) && scanner.number(number) &&
      (scanner.take("-- ") || scanner.take("== "))) {
    return message(scanner);
  }
  return std::nullopt;
}

}  // namespace iptng::record::log
