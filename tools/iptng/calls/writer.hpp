#pragma once

#include <unordered_map>

#include "iptng/calls/threads.hpp"

namespace iptng::tools::calls {

// Is given the selected calls, one thread after another. It never sees a thread without calls.
class Writer {
 public:
  virtual ~Writer() = default;
  virtual void start_thread(const Thread& thread) = 0;
  virtual void write(const Call& call) = 0;
  virtual void end_thread() {}
};

// Remembers how a format spells each name.
class Spellings {
 public:
  explicit Spellings(std::string (*spell)(std::string_view)) : spell_(spell) {}

  const std::string& operator[](Name name) {
    const auto [known, is_new] = known_.try_emplace(name);
    if (is_new) known->second = spell_(*name);
    return known->second;
  }

 private:
  std::string (*spell_)(std::string_view);
  std::unordered_map<Name, std::string> known_;
};

enum class Merging : uint8_t {
  none,
  by_thread,
  by_thread_name  // Threads of one name become one, and have no ids.
};

// Decodes the recording, and then writes its calls. Returns whether there were any.
bool write_calls(const Program& program, const Settings& settings, Threads& threads,
                 Merging merging, Writer& writer);

}  // namespace iptng::tools::calls
