// Runs a command under Valgrind with our tool, and collects the messages. In this folder, *the
// engine* is Valgrind.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <vector>

#include "recorder/descriptor.hpp"

namespace iptng::record {

// The command or the engine cannot be run.
struct CannotRun : std::runtime_error {
  CannotRun(const std::string& message, int exit_status)
      : runtime_error(message), status(exit_status) {}

  int status;  // The exit status that a shell would give.
};

// The path of the program that a shell would run. It must be one that can be recorded.
std::string find_command(const std::string& name);

// The command line that runs `command` under the engine. It lacks the options that say where the
// messages go.
std::vector<std::string> engine_command(const std::vector<std::string>& command);

// From its start on, this process passes the signals that would end it to the command. There can be
// only one at a time.
class Engine {
 public:
  struct Message {
    uint32_t pid = 0;
    std::span<const uint32_t> words = {};  // Valid until the next message.
    size_t size = 0;                       // In bytes.
  };

  // Takes the result of engine_command(). With `output_to_errors`, the command's standard output
  // is our standard error.
  Engine(std::vector<std::string> arguments, bool output_to_errors);

  [[nodiscard]] uint32_t pid() const { return static_cast<uint32_t>(pid_); }

  // Waits briefly, and gives an empty message if none comes. Gives nothing once none can.
  std::optional<Message> read();

  // Waits for the command, and returns the status as wait() does.
  int wait();

 private:
  void reap(int options);

  Descriptor socket_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  std::vector<uint32_t> words_;
};

}  // namespace iptng::record
