// Which errors perf keeps quiet about.
//
// perf reports missing code until it has known for two errors that the file cannot be opened. It
// usually learns that from the first error, and so reports two. It reports one if it has tried the
// file before: for the kernel, and when it searches a process for an ELF file to pick its vDSO.
#pragma once

#include "perf/data/machine.hpp"

namespace iptng::perf {

class MissingFiles {
 public:
  explicit MissingFiles(Binaries& binaries) : binaries_(binaries) {}

  void on_vdso(const Process& process) {
    for (const auto& [end, mapping] : process.mappings->all()) {
      if (binary_of(mapping).kind != Binary::Kind::file) continue;
      if (binaries_.look_up(mapping).facts.abi != ElfFacts::Abi::none) return;
      attempts_.try_emplace({mapping.binary, 0}, 1);
    }
  }

  // Counts an error in `mapping`, which may be null.
  bool is_repeated(const Mapping* mapping, const Process& process) {
    if (mapping == nullptr) return false;
    const Binary& binary = binaries_.look_up(*mapping);
    if (binary.is_found() || binary.kind == Binary::Kind::kernel_stubs) return false;
    // All of a process's anonymous memory is one file to perf.
    const Key key =
        binary.kind == Binary::Kind::anonymous ? Key{nullptr, process.pid} : Key{&binary, 0};
    return ++attempts_.try_emplace(key, binary.kind == Binary::Kind::kernel).first->second > 2;
  }

 private:
  using Key = std::pair<const iptng_perf_binary*, int32_t>;

  Binaries& binaries_;
  std::map<Key, uint64_t> attempts_;
};

}  // namespace iptng::perf
