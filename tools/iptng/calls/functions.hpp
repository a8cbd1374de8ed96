#pragma once

#include <map>
#include <unordered_set>
#include <vector>

#include "iptng/calls/function.hpp"
#include "iptng/samples.hpp"

namespace iptng::tools::calls {

// Finds functions by their symbols, or else by the unwind tables, or else by being called.
// Addresses are those of the last sample's thread.
class Functions {
 public:
  explicit Functions(Samples& samples) : samples_(samples) {}

  Spot at(uint64_t address) { return remembered(address).spot; }

  // The same for the target of a call, where there is always a function.
  Spot called_at(uint64_t address);

 private:
  // Without symbols, a damaged trace could make up any number.
  static constexpr size_t max_functions = 1 << 20;
  static constexpr size_t memo_size = 1 << 15;

  // By file offset, so that it holds for every process.
  struct Memo {
    const Dso* dso = nullptr;
    uint64_t offset = 0;
    Spot spot{.has_code = false};
    const Function* callee = nullptr;
  };

  Memo& remembered(uint64_t address);
  Spot look_up(const Dso* dso, uint64_t offset, uint64_t address);
  const Function* named(const Dso& dso, const symbols::Symbol& symbol);
  const Function* nameless(const Dso* dso, uint64_t offset, uint64_t address, bool has_extent);
  Name intern(std::string_view name) { return &*names_.emplace(name).first; }

  Samples& samples_;
  std::vector<Memo> memos_{memo_size};
  std::unordered_set<std::string> names_;
  std::map<std::pair<const Dso*, std::string_view>, Function> named_;
  std::map<std::pair<const Dso*, uint64_t>, Function> nameless_;
};

}  // namespace iptng::tools::calls
