// What the two formats of timelines share.
#pragma once

#include <map>
#include <set>

#include "analysis/calls/writer.hpp"
#include "common/output.hpp"

namespace iptng::tools::calls {

using namespace analysis::calls;

// A viewer needs ids that are positive and that no two threads or processes share. Those that are
// not get made-up ones, above any that Linux gives out.
class ViewerIds {
 public:
  std::pair<int32_t, int32_t> of(const Thread& thread) {
    const auto [process, is_new] = pids_.try_emplace(thread.process);
    if (is_new) process->second = claim(used_pids_, thread.pid);
    const bool is_leader = thread.tid == thread.pid && thread.cpu == -1 && thread.task == 0;
    return {process->second, claim(used_tids_, is_leader ? process->second : thread.tid)};
  }

 private:
  int32_t claim(std::set<int32_t>& used, int32_t id) {
    while (id <= 0 || !used.insert(id).second) id = ++last_made_up_;
    return id;
  }

  std::map<uint32_t, int32_t> pids_;
  std::set<int32_t> used_pids_;
  std::set<int32_t> used_tids_;
  int32_t last_made_up_ = 10'000'000;
};

inline std::string process_title(const Thread& thread) {
  return thread.name.empty() ? "unknown" : thread.name;
}

inline std::string thread_title(const Thread& thread) {
  const std::string name = process_title(thread);
  return thread.task != 0   ? fmt::format("{} task {}", name, thread.task)
         : thread.cpu != -1 ? fmt::format("{}/{}", name, thread.cpu)
                            : name;
}

inline bool names_process(const Thread& thread) {
  return thread.pid == thread.tid && thread.task == 0;
}

// Perfetto's own format.
std::unique_ptr<Writer> make_perfetto_writer(Output& output, TimeUnit unit);

}  // namespace iptng::tools::calls
