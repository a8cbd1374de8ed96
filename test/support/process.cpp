#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "support/scratch.hpp"

namespace iptng::test {
namespace {

// The reading end of a pipe that holds `text` and no more.
int pipe_holding(const std::string& text) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || fcntl(ends[1], F_SETFL, O_NONBLOCK) != 0 ||
      write(ends[1], text.data(), text.size()) != std::ssize(text)) {
    throw std::runtime_error("cannot fill a pipe");
  }
  close(ends[1]);
  return ends[0];
}

}  // namespace

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Outcome run(std::vector<std::string> command, const Setting& setting) {
  const Scratch scratch;
  const bool captured = setting.output_file.empty();
  const std::string out = captured ? scratch.path("out") : setting.output_file;
  const std::string err = scratch.path("err");
  const int input = pipe_holding(setting.input);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  if (!setting.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, setting.folder.c_str());
  }

  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  pid_t child = 0;
  const int error =
      posix_spawn(&child, command[0].c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(input);

  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child) {
    throw std::runtime_error("cannot run " + command[0]);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          captured ? read_file(out) : "", read_file(err)};
}

}  // namespace iptng::test
