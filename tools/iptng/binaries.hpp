// The executables and libraries of a recording, and what an address in one of them is called.
#pragma once

#include <iptng/perf-data.h>

#include <map>
#include <memory>
#include <string>

#include "iptng/input.hpp"
#include "symbols/binary.hpp"

namespace iptng::tools {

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
  std::unique_ptr<symbols::Binary> binary;  // Null unless it is found.
  bool is_kernel = false;
  std::string symbol_list;  // A file that names its code by address, if there may be one.
};

// The addresses from `start` up to `end` show a Dso from `offset` on.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  Dso* dso = nullptr;

  [[nodiscard]] bool contains(uint64_t address) const { return start <= address && address < end; }
  [[nodiscard]] uint64_t offset_of(uint64_t address) const { return address - start + offset; }
};

// What is known of an address. The pointers last as long as the Binaries.
struct Place {
  Dso* dso = nullptr;                       // Null if nothing is mapped there.
  uint64_t offset = 0;                      // In its file.
  const symbols::Symbol* symbol = nullptr;  // As perf has it. Null if there is none.
  uint64_t symbol_offset = 0;               // From the symbol's start.
};

Dso::Status status_of(const iptng_perf_binary& binary);

// The folder, such as ~/.debug. Empty if there is none.
std::string build_id_cache(const InputSettings& input);

class Binaries {
 public:
  explicit Binaries(const InputSettings& input);

  // The one Dso that was recorded as `name` and has its code in `path`, which is empty unless the
  // status is `found`.
  Dso& get(const std::string& name, const std::string& path, Dso::Status status);

  // With a `pid`, anonymous memory is that process's own, and has the names of its perf map.
  Dso& get(const iptng_perf_binary& binary, int32_t pid = -1);

  // Names kernel code from this copy of /proc/kallsyms, in the Dsos that are new from now on.
  void use_kallsyms(std::string path) { kallsyms_ = std::move(path); }

  // `mapping` must contain `address`, or have no Dso. The first call for a Dso reads its symbols.
  Place place(const Mapping& mapping, uint64_t address);

 private:
  const symbols::SymbolTable& listed_symbols(const Dso& dso);

  std::string symfs_;
  std::string kallsyms_;
  std::string build_id_cache_;
  std::map<std::tuple<std::string, std::string, Dso::Status>, Dso> dsos_;
  std::map<std::string, symbols::SymbolTable> lists_;
};

}  // namespace iptng::tools
