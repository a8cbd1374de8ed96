#include "recorder/engine.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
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

#include "elf/elf_file.hpp"
#include "messages.h"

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

// Valgrind keeps the highest descriptors from the program. A socket up there survives a program
// that closes all its files before an exec, provided that the limit cannot rise any further.
rlim_t descriptor_limit() {
  constexpr rlim_t kept_by_valgrind = 12;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) fail_to("read the limit on open files");
  return std::min(std::min<rlim_t>(limit.rlim_cur, 1 << 16) + kept_by_valgrind, limit.rlim_max);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// The first line that a program prints, or nothing if it cannot be run.
std::string first_line_of(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to("create a pipe");
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writer.get(), STDOUT_FILENO);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, command[0].c_str(), &actions, nullptr,
                                pointers_to(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {};

  writer.reset();
  std::string text;
  for (char letter = 0; ::read(reader.get(), &letter, 1) == 1;) text += letter;
  waitpid(pid, nullptr, 0);
  return text.substr(0, text.find('\n'));
}

// The tool holds the core of the Valgrind that it was built with, and needs that one's other files.
std::string find_valgrind() {
  const std::string built_with = "valgrind-" IPTNG_VALGRIND_VERSION;
  if (built_with.ends_with('-')) {
    throw CannotRun(
        "this iptng was built without its recorder. Install the packages valgrind and "
        "pkgconf on an x86-64 machine, and build it again",
        127);
  }
  const auto valgrind = find_program("valgrind");
  if (!valgrind) {
    throw CannotRun("recording needs valgrind in PATH. Install the package valgrind", 127);
  }
  const std::string version = first_line_of({*valgrind, "--command-line-only=yes", "--version"});
  if (!version.starts_with(built_with)) {
    throw CannotRun("Valgrind has changed: iptng was built with " + built_with + ", but " +
                        *valgrind + (version.empty() ? " does not run" : " is " + version) +
                        ". Configure and build iptng again, or put that Valgrind first in PATH",
                    127);
  }
  return *valgrind;
}

// Valgrind looks for a tool in its own folder, so the name leads from there to ours. To point
// VALGRIND_LIB elsewhere would need links to Valgrind's files, and would show in the program.
std::string tool_name() {
  namespace fs = std::filesystem;
  const std::string platform = "-amd64-linux";
  const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
  const std::string installed = (bin / IPTNG_BIN_TO_LIBEXEC / "iptng/iptng").lexically_normal();
  const std::string in_build_tree = (bin / "../libexec/iptng/iptng").lexically_normal();
  for (const std::string& tool : {installed, in_build_tree}) {
    if (!is_program(tool + platform)) continue;
    std::string to_root = "..";
    for (int depth = 1; depth < 32; ++depth) to_root += "/..";
    return to_root + tool;
  }
  throw CannotRun("iptng's Valgrind tool is missing: " + installed + platform, 127);
}

}  // namespace

std::string find_command(const std::string& name) {
  const auto path = find_program(name);
  if (!path && name.find('/') != std::string::npos && access(name.c_str(), F_OK) == 0) {
    throw CannotRun(name + " is not an executable file", 126);
  }
  if (!path) throw CannotRun(name + ": command not found", 127);
  const auto target = elf::read_target(*path);
  if (target && (!target->is_64_bit || target->machine != EM_X86_64)) {
    throw CannotRun(name + " is not an x86-64 program", 126);
  }
  return *path;
}

std::vector<std::string> engine_command(const std::vector<std::string>& command) {
  std::vector<std::string> arguments = {
      find_valgrind(), "--tool=" + tool_name(), "--command-line-only=yes", "--vgdb=no",
      "--trace-children=yes",
      // Only complaints, among them those about instructions that it does not know.
      "--quiet", "--sigill-diagnostics=yes",
      // No superblock that goes past a branch, or that runs an instruction just in case.
      "--vex-guest-chase=no", "--vex-iropt-unroll-thresh=0",
      // A thread that spins cannot keep the one that it waits for from running.
      "--fair-sched=try", "--"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return arguments;
}

Engine::Engine(std::vector<std::string> arguments, bool output_to_errors)
    : words_(IPTNG_MAX_MESSAGE_SIZE / sizeof(uint32_t)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to("create the engine's socket");
  }
  socket_.reset(ends[0]);
  const Descriptor writer(ends[1]);
  const int on = 1;
  const int room = 1 << 20;  // The kernel grants what it allows.
  if (setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      setsockopt(writer.get(), SOL_SOCKET, SO_SNDBUF, &room, sizeof room) != 0) {
    fail_to("set up the engine's socket");
  }

  const rlim_t most = descriptor_limit();
  const int inherited = static_cast<int>(most - 1);
  const std::string number = std::to_string(inherited);
  arguments.insert(arguments.begin() + 1, {"--log-fd=" + number, "--recorder-fd=" + number});
  const std::vector<char*> words = pointers_to(arguments);

  pid_ = fork();
  if (pid_ < 0) fail_to("start " + arguments[0]);
  if (pid_ == 0) {
    const rlimit limit{most, most};
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0 && dup2(writer.get(), inherited) == inherited &&
        (!output_to_errors || dup2(STDERR_FILENO, STDOUT_FILENO) == STDOUT_FILENO)) {
      execv(words[0], words.data());
    }
    std::perror(words[0]);
    _exit(126);
  }
  running_command = pid_;
  told_to_stop = false;
  pass_signals_on();

  // We keep open each file that any of the processes maps.
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

std::optional<Engine::Message> Engine::read() {
  using namespace std::chrono_literals;
  if (told_to_stop) return std::nullopt;

  iovec room{words_.data(), words_.size() * sizeof(uint32_t)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{};
  message.msg_iov = &room;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const ssize_t received = recvmsg(socket_.get(), &message, MSG_DONTWAIT);
  if (received == 0 && message.msg_controllen == 0) return std::nullopt;
  if (received < 0 && errno != EAGAIN) fail_to("read from the engine");
  if (!status_) reap(WNOHANG);
  if (received < 0) {
    // To wait on the socket at once would have the program wake us at each of its system calls.
    std::this_thread::sleep_for(200us);
    pollfd readable{.fd = socket_.get(), .events = POLLIN, .revents = 0};
    poll(&readable, 1, 100);
    return Message{};
  }

  ucred sender{};
  std::memcpy(&sender, control.data() + CMSG_LEN(0), sizeof sender);
  const auto size = static_cast<size_t>(received);
  return Message{static_cast<uint32_t>(sender.pid), {words_.data(), size / sizeof(uint32_t)}, size};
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
  status_ = status;
}

}  // namespace iptng::record
