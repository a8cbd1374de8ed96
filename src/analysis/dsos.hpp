// The executables and libraries of a recording, and what an address in one of them is called.
#pragma once

#include <map>
#include <mutex>

#include "recording/recording.hpp"
#include "symbols/binary.hpp"

namespace iptng::analysis {

// Something that a traced process had mapped. perf calls it a DSO.
struct Dso {
  enum class Status : uint8_t {
    found,
    missing,
    changed,  // The file of that name has another build id.
    no_file   // Anonymous memory, such as a JIT compiler's.
  };

  std::string name;  // As recorded, such as /usr/lib/libc.so.6 or [kernel.kallsyms].
  Status status = Status::missing;
  std::unique_ptr<symbols::Binary> binary;  // Null unless it is found, and is not listed.
  bool is_kernel = false;
  bool is_listed = false;   // Its names are not in its binary: see Dsos::listed_symbols().
  std::string symbol_list;  // The file that has them, if there may be one.
};

// The names of kernel code that has none in a file of its own. `list` is kallsyms, or empty.
symbols::SymbolTable read_kernel_symbols(const std::string& name, const std::string& list);

// `binary` has been looked up.
Dso::Status status_of(const recording::Binary& binary);

// Any thread may use it. What it returns lasts as long as it does.
class Dsos {
 public:
  Dsos(const recording::Recording& recording, recording::CodeFolders folders)
      : recording_(recording), folders_(std::move(folders)) {}

  [[nodiscard]] const recording::Recording& recording() const { return recording_; }

  // Anonymous memory is the process's own, and has the names of its perf map.
  Dso& of(const recording::Mapping& mapping, int32_t pid);

  // For a Dso that is listed: those of kallsyms or of a perf map, or its own name.
  const symbols::SymbolTable& listed_symbols(const Dso& dso);

 private:
  const recording::Recording& recording_;
  recording::CodeFolders folders_;
  std::mutex mutex_;
  std::map<std::tuple<std::string, std::string, Dso::Status>, Dso> dsos_;  // By name and path.
  std::map<std::pair<std::string, std::string>, symbols::SymbolTable>
      lists_;  // By file, or by name.
};

// What is mapped at an address.
struct Place {
  // Tells the places in one Dso apart, by what they are called.
  [[nodiscard]] uint64_t key() const { return is_named_by_address ? address : offset; }

  Dso* dso = nullptr;  // Null if nothing is.
  uint64_t address = 0;
  uint64_t offset = 0;  // Its position, which symbols go by. In a perf map that is its address.
  bool is_named_by_address = true;
};

// Finds places for one thread of ours. It keeps the mappings that it was last asked about.
class Locator {
 public:
  explicit Locator(Dsos& dsos) : dsos_(dsos) {}

  // Addresses are those of this view from now on.
  void look_at(const recording::View& view) {
    if (view != view_) change_view(view);
  }

  Place place(uint64_t address) {
    const Known& known = recent_[0].contains(address) ? recent_[0] : find(address);
    return {known.dso, address, address + known.bias, known.is_named_by_address};
  }

  // As perf has it. Null if there is none. The first call for a Dso reads its symbols.
  const symbols::Symbol* perfs_symbol(const Place& place);

  Dsos& dsos() { return dsos_; }

 private:
  struct Known {
    [[nodiscard]] bool contains(uint64_t address) const { return address - start < size; }

    uint64_t start = 0;
    uint64_t size = 0;
    uint64_t bias = 0;  // From an address to its offset.
    Dso* dso = nullptr;
    bool is_named_by_address = true;
  };

  void change_view(const recording::View& view);
  const Known& find(uint64_t address);

  Dsos& dsos_;
  recording::View view_;
  std::array<Known, 8> recent_{};
  std::vector<Dso*> files_;  // By the index of a binary.
};

// Remembers something about the places that were last asked about, up to `size` of them.
template <class Value, size_t size = 1 << 15>
class PlaceMemo {
 public:
  // Calls `find` if the place is not among them.
  template <class Find>
  Value& at(const Place& place, Find find) {
    const uint64_t key = place.key();
    if (entries_.empty()) entries_.resize(size);
    Entry& entry = entries_[(key ^ key / size) % size];
    if (entry.dso != place.dso || entry.key != key || !entry.is_used) [[unlikely]]
      entry = {place.dso, key, find(), true};
    return entry.value;
  }

 private:
  struct Entry {
    const Dso* dso = nullptr;
    uint64_t key = 0;
    Value value{};
    bool is_used = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace iptng::analysis
