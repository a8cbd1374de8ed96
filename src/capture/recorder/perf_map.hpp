// Names one process's generated code from /tmp/perf-PID.map, where its compiler lists the
// functions.
//
// The list has no times, and a compiler uses its addresses again. So code gets the name that was
// the latest for its address when it first ran, or else the first that is given later.
#pragma once

#include "recorder/generated_code.hpp"
#include "recorder/range_map.hpp"

namespace iptng::record {

class PerfMap {
 public:
  PerfMap(uint32_t pid, GeneratedCode& code);

  // Takes in the lines that lie within the first `size` bytes.
  void read_up_to(uint64_t size);

  // Code at `address` has been put in `window`.
  void name(const Window& window, uint64_t address);

  void read_rest() { read_up_to(UINT64_MAX); }

 private:
  struct Function {
    uint64_t start;
    uint64_t end;
    std::string name;
  };

  struct Place {  // That of a window.
    uint64_t start;
    uint64_t end;
    uint64_t offset;
  };

  void add(const Function& function);
  void name(const Place& window, const Function& function);

  std::string path_;
  GeneratedCode* code_;
  time_t created_;
  uint64_t read_ = 0;
  RangeMap<Function> functions_;
  std::map<uint64_t, Place> unnamed_;  // By the address of the code.
};

}  // namespace iptng::record
