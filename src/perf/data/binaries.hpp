// The files that a recording maps, and where on this machine their code is.
#pragma once

#include <deque>
#include <tuple>

#include "perf/data/elf.hpp"
#include "perf/data/features.hpp"

namespace iptng::perf {

// It points into itself, and so stays where it is.
struct Binary : iptng_perf_binary {
  enum class Kind {
    file,
    vdso,
    anonymous,
    kernel,
    module,
    bpf,           // Its code is only in kcore.
    kernel_stubs,  // Their code is only in text pokes.
  };

  Binary() : iptng_perf_binary{} {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  [[nodiscard]] bool is_found() const { return status == iptng_perf_found; }

  Kind kind = Kind::file;
  bool is_looked_up = false;
  bool is_read_by_address = false;  // Through the segments, which then have run-time addresses.
  ElfFacts facts;
  std::string path_text;
  std::string found_build_id_text;
};

inline const Binary& binary_of(const iptng_perf_mapping& mapping) {
  return static_cast<const Binary&>(*mapping.binary);
}

struct SearchPaths {
  std::string symfs;
  std::string cache;      // The build-id cache, or empty.
  std::string recording;  // The recording, if it is a directory.
};

class Binaries {
 public:
  Binaries(const Features& features, SearchPaths paths)
      : features_(features), paths_(std::move(paths)) {}

  // The same one for the same arguments. Without a build id, the one recorded for the name applies.
  const Binary& intern(Binary::Kind kind, std::string_view name, std::string build_id = {});
  const Binary& kernel() { return intern(Binary::Kind::kernel, kernel_name, kernel_id_); }

  // From the kernel's MMAP: where one of its symbols was at run time, and perhaps its build id.
  // Must precede looking the kernel up.
  void describe_kernel(std::string_view symbol, uint64_t address, std::string build_id) {
    if (anchor_) return;
    anchor_.emplace(symbol, address);
    if (!build_id.empty()) kernel_id_ = std::move(build_id);
  }

  [[nodiscard]] size_t size() const { return binaries_.size(); }

  // These search for the file, the first time.
  const Binary& look_up(size_t index);
  const Binary& look_up(const iptng_perf_mapping& mapping) {
    return look_up(mapping.binary->index);
  }

  // Each path is empty if there is no such file.
  const std::string& kcore() { return kernel_files().kcore; }
  const std::string& kallsyms() { return kernel_files().kallsyms; }

  // Its address at run time.
  std::optional<uint64_t> find_kernel_symbol(std::string_view name);

 private:
  struct KernelFiles {
    std::string kcore;
    std::string kallsyms;
  };

  const KernelFiles& kernel_files();
  [[nodiscard]] std::string kcore_folder() const;
  [[nodiscard]] std::string cached(std::string_view build_id) const;
  [[nodiscard]] std::vector<std::string> paths_of(const Binary& binary) const;
  [[nodiscard]] uint64_t relocation(const std::string& path, decltype(find_elf_symbol) find) const;
  void search(Binary& binary);

  const Features& features_;
  SearchPaths paths_;
  std::deque<Binary> binaries_;
  std::map<std::tuple<Binary::Kind, std::string, std::string>, const Binary*> by_identity_;
  uint64_t name_bytes_ = 0;
  std::optional<std::pair<std::string, uint64_t>> anchor_;
  std::string kernel_id_ = features_.build_id_of(kernel_name);
  std::optional<KernelFiles> kernel_files_;
};

}  // namespace iptng::perf
