#include "common/cut_files.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>

namespace iptng::tools {
namespace {

constexpr int gs_prefix = 0x65;  // Too many for an instruction, and no packet starts with it.
constexpr int max_replaced_pages = 16384;

const Program* reporter = nullptr;
std::atomic<int> replaced_pages = 0;
std::once_flag named;

std::string& cut_file() {
  static std::string name;
  return name;
}

std::string file_mapped_at(uintptr_t address) {
  std::ifstream maps("/proc/self/maps");
  uintptr_t first = 0;
  uintptr_t end = 0;
  char dash = 0;
  for (std::string rest; std::getline(maps >> std::hex >> first >> dash >> end, rest);) {
    const size_t path = rest.find('/');
    if (first <= address && address < end && path != std::string::npos) return rest.substr(path);
  }
  return "a file";
}

// The signal comes from a plain read of the file's bytes, never from inside the allocator, so this
// may do more than a handler usually can.
void on_bus_error(int number, siginfo_t* info, void*) {
  if (info->si_code != BUS_ADRERR) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    return;
  }
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  std::call_once(named, [&] { cut_file() = file_mapped_at(address); });

  // It is filled before it is moved into place, since other threads may be reading there.
  const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  char* const page = static_cast<char*>(info->si_addr) - address % size;
  void* const filler =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (++replaced_pages > max_replaced_pages || filler == MAP_FAILED ||
      mremap(std::memset(filler, gs_prefix, size), size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
             page) == MAP_FAILED) {
    report_cut_file();
    _exit(1);
  }
}

}  // namespace

void survive_cut_files(const Program& program) {
  reporter = &program;
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

bool report_cut_file() {
  if (replaced_pages == 0) return false;
  reporter->warn(cut_file() + " was cut short while in use, so the results are incomplete");
  return true;
}

}  // namespace iptng::tools
