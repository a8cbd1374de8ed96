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
};

// The addresses from `start` up to `end` show a Dso from `offset` on.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  Dso* dso = nullptr;

  [[nodiscard]] bool contains(uint64_t address) const { return start <= address && address < end; }
};

// What is known of an address. The pointers last as long as the Binaries.
struct Place {
  Dso* dso = nullptr;                       // Null if nothing is mapped there.
  uint64_t offset = 0;                      // In its file.
  const symbols::Symbol* symbol = nullptr;  // Null if none covers the address.
  uint64_t symbol_offset = 0;               // From the symbol's start.
};

class Binaries {
 public:
  explicit Binaries(const InputSettings& input);

  // The one Dso that was recorded as `name` and has its code in `path`, which is empty unless the
  // status is `found`.
  Dso& get(const std::string& name, const std::string& path, Dso::Status status);
  Dso& get(const iptng_perf_binary& binary);

  // `mapping` must contain `address`, or have no Dso. The first call for a Dso reads its symbols.
  Place place(const Mapping& mapping, uint64_t address);

 private:
  std::string symfs_;
  std::string build_id_cache_;
  std::map<std::tuple<std::string, std::string, Dso::Status>, Dso> dsos_;
};

}  // namespace iptng::tools
