#include "recorder/perf_map.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace iptng::record {

PerfMap::PerfMap(uint32_t pid, GeneratedCode& code)
    : path_("/tmp/perf-" + std::to_string(pid) + ".map"), code_(&code), created_(time(nullptr)) {}

void PerfMap::read_up_to(uint64_t size) {
  // A file that is older than the process is that of an earlier one with the same pid.
  constexpr time_t most_delay = 2;
  struct stat status {};
  if (size <= read_ || stat(path_.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_mtime < created_ - most_delay) {
    return;
  }
  const bool is_last_reading = size == UINT64_MAX;
  std::ifstream file(path_);
  file.seekg(static_cast<std::streamoff>(read_));
  for (std::string line; std::getline(file, line) && (is_last_reading || !file.eof()) &&
                         read_ + line.size() < size;) {
    read_ += line.size() + 1;
    std::istringstream fields(line);
    Function function{};
    uint64_t length = 0;
    if (!std::getline(fields >> std::hex >> function.start >> length >> std::ws, function.name,
                      '\r'))
      continue;
    function.end = function.start + length;
    if (function.end > function.start) add(function);
  }
}

void PerfMap::add(const Function& function) {
  functions_.place({function.start, function.end, function});
  auto code = unnamed_.lower_bound(function.start);
  for (; code != unnamed_.end() && code->first < function.end; code = unnamed_.erase(code)) {
    name(code->second, function);
  }
}

void PerfMap::name(const Window& window, uint64_t address) {
  const Place place{window.start, window.end, window.offset};
  if (const auto* const known = functions_.find(address)) return name(place, known->value);
  unnamed_[address] = place;
}

void PerfMap::name(const Place& window, const Function& function) {
  const uint64_t start = std::max(function.start, window.start);
  const uint64_t end = std::min(function.end, window.end);
  code_->add_function(window.offset + (start - window.start), end - start, function.name);
}

}  // namespace iptng::record
