// What Valgrind has said or refused, sorted into what the user must know and what not.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace iptng::record {

class Complaints {
 public:
  // Any piece of what Valgrind prints in a process.
  void add_text(uint32_t pid, std::string_view text);

  // The process has gone on, so Valgrind has finished what it had to say.
  void end_text(uint32_t pid) { speakers_.erase(pid); }

  // Whether the last that came from the process was a complaint.
  [[nodiscard]] bool has_fresh_text(uint32_t pid) const;

  void add_abandoned(const std::string& program);
  void add_untraced(const std::string& program);

  // Valgrind's own lines, each once, without the process ids in front.
  std::vector<std::string> lines;

  // Each of these means that the program did not run as it would have by itself.
  std::set<std::string> refusals;

  // Programs that ran outside Valgrind, as they are not for x86-64.
  std::set<std::string> untraced;

 private:
  struct Speaker {
    std::string unfinished_line;
    bool is_muted = false;
    bool has_complained = false;
  };

  void add_line(Speaker& speaker, std::string_view line);

  std::map<uint32_t, Speaker> speakers_;
};

}  // namespace iptng::record
