// Runs a command under Valgrind's lackey tool, and collects the log.
//
// A line for an executed block does not name its process, and forked processes share one log. So
// the log is a Unix socket, on which the kernel labels all text with the process that wrote it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "record/descriptor.hpp"

namespace iptng::record {

// The most instructions that the engine puts in one block.
inline constexpr unsigned max_block_instructions = 60;

// The command or the engine cannot be run.
struct CannotRun : std::runtime_error {
  CannotRun(const std::string& message, int exit_status)
      : runtime_error(message), status(exit_status) {}

  int status;  // As a shell would give.
};

// The command line that runs `command` under the engine, but for where the log goes.
std::vector<std::string> engine_command(const std::vector<std::string>& command);

// From its start on, this process passes the signals that would end it to the command. There can be
// only one at a time.
class Engine {
 public:
  using Reader = std::function<void(uint32_t pid, std::string_view text)>;

  // Takes the result of engine_command().
  explicit Engine(std::vector<std::string> arguments);

  [[nodiscard]] uint32_t pid() const { return static_cast<uint32_t>(pid_); }

  // Waits briefly for text, and hands over some. Returns false once no more will come.
  bool read(const Reader& reader);

  // Waits for the command. Returns its exit status, or 128 plus the signal that ended it.
  int wait();

 private:
  void reap(int options);

  Descriptor log_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  std::vector<char> text_ = std::vector<char>(64 << 10);
};

}  // namespace iptng::record
