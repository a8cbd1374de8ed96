// Which errors perf keeps quiet about. src/replay/missing_files.hpp has the rule.
#pragma once

#include "replay/serial/images.hpp"

namespace iptng::recording::serial {

class MissingFiles {
 public:
  explicit MissingFiles(Binaries& binaries) : binaries_(binaries) {}

  void on_attempt(const Binary& binary) { attempts_.try_emplace({&binary, 0}, 1); }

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

}  // namespace iptng::recording::serial
