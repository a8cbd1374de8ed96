#include "record/engine.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <thread>

namespace iptng::record {
namespace {

std::atomic<pid_t> running_command;  // 0 once it has ended.
std::atomic<bool> told_to_stop;

void pass_on(int signal, siginfo_t* info, void*) {
  const int saved = errno;
  const pid_t pid = running_command;
  // Ctrl-C comes from the kernel, which sends it to the command as well.
  if (pid == 0) told_to_stop = true;
  if (pid != 0 && info->si_code != SI_KERNEL) kill(pid, signal);
  errno = saved;
}

void pass_signals_on() {
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

bool is_program(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? std::optional(name) : std::nullopt;
  }
  const char* const search = std::getenv("PATH");
  std::istringstream directories(search != nullptr ? search : "/usr/bin:/bin");
  for (std::string directory; std::getline(directories, directory, ':');) {
    auto path = std::filesystem::path(directory) / name;
    if (is_program(path)) return path;
  }
  return std::nullopt;
}

// Valgrind keeps the highest descriptors from the program. A log up there survives a program that
// closes all its files before an exec, provided that the limit cannot rise any further.
rlim_t descriptor_limit() {
  constexpr rlim_t kept_by_valgrind = 12;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) fail_to("read the limit on open files");
  return std::min(std::min<rlim_t>(limit.rlim_cur, 1 << 16) + kept_by_valgrind, limit.rlim_max);
}

}  // namespace

std::vector<std::string> engine_command(const std::vector<std::string>& command) {
  const std::string& name = command.at(0);
  if (!find_program(name)) {
    if (name.find('/') != std::string::npos && access(name.c_str(), F_OK) == 0) {
      throw CannotRun(name + " is not an executable file", 126);
    }
    throw CannotRun(name + ": command not found", 127);
  }
  const auto valgrind = find_program("valgrind");
  if (!valgrind) {
    throw CannotRun("recording needs valgrind in PATH. Install the package valgrind", 127);
  }

  std::vector<std::string> arguments = {
      *valgrind, "--tool=lackey", "--command-line-only=yes", "--basic-counts=no", "--vgdb=no",
      // A line for each block, and no block that goes past a branch.
      "--trace-superblocks=yes", "--vex-guest-chase=no", "--vex-iropt-unroll-thresh=0",
      "--vex-guest-max-insns=" + std::to_string(max_block_instructions),
      // Threads, signals, processes, and where each file is loaded.
      "--trace-sched=yes", "--trace-syscalls=yes", "--trace-signals=yes", "--trace-children=yes",
      "-v", "-v",
      // No code that the program would not run by itself.
      "--run-libc-freeres=no", "--run-cxx-freeres=no", "--"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return arguments;
}

Engine::Engine(std::vector<std::string> arguments) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to("create the engine's log");
  }
  log_.reset(ends[0]);
  const Descriptor writer(ends[1]);
  const int on = 1;
  const int room = 4 << 20;  // The kernel grants what it allows.
  if (setsockopt(log_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      setsockopt(writer.get(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room) != 0) {
    fail_to("set up the engine's log");
  }

  const rlim_t most = descriptor_limit();
  const int log = static_cast<int>(most - 1);
  arguments.insert(arguments.begin() + 1, "--log-fd=" + std::to_string(log));
  std::vector<char*> words(arguments.size() + 1);
  std::ranges::transform(arguments, words.begin(), [](std::string& word) { return word.data(); });

  pid_ = fork();
  if (pid_ < 0) fail_to("start " + arguments[0]);
  if (pid_ == 0) {
    const rlimit limit{most, most};
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0 && dup2(writer.get(), log) == log) {
      execv(words[0], words.data());
    }
    std::perror(words[0]);
    _exit(126);
  }
  running_command = pid_;
  told_to_stop = false;
  pass_signals_on();
}

bool Engine::read(const Reader& reader) {
  using namespace std::chrono_literals;
  if (!status_) reap(WNOHANG);
  if (told_to_stop) return false;

  // To wait on the socket would have the engine wake us for each line, which slows it severalfold.
  std::this_thread::sleep_for(50us);
  pollfd readable{.fd = log_.get(), .events = POLLIN, .revents = 0};
  if (poll(&readable, 1, 100) <= 0) return true;

  for (size_t total = 0; total < text_.size();) {
    iovec room{text_.data(), text_.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
    msghdr message{};
    message.msg_iov = &room;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    const ssize_t size = recvmsg(log_.get(), &message, MSG_DONTWAIT);
    if (size == 0) return false;
    if (size < 0 && errno == EAGAIN) break;
    if (size < 0) fail_to("read the engine's log");

    ucred sender{};
    std::memcpy(&sender, control.data() + CMSG_LEN(0), sizeof sender);
    reader(static_cast<uint32_t>(sender.pid), {text_.data(), static_cast<size_t>(size)});
    total += static_cast<size_t>(size);
    if (size > 512) break;  // Enough for a turn. Shorter pieces come from interleaved processes.
  }
  return true;
}

int Engine::wait() {
  if (!status_) reap(0);
  return status_.value();
}

void Engine::reap(int options) {
  int status = 0;
  const pid_t ended = waitpid(pid_, &status, options);
  if (ended < 0) fail_to("wait for the command");
  if (ended == 0) return;
  running_command = 0;
  status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace iptng::record
