// The files that a recording maps, and where on this machine their code is.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <tuple>

#include "recording/kernel_files.hpp"
#include "recording/packed_code.hpp"
#include "recording/perf_names.hpp"

namespace iptng::recording {

using elf::ElfFacts;
using elf::examine_file;
using elf::find_elf_symbol;
using elf::find_listed_symbol;
using elf::Segment;

// It points into itself, and so stays where it is.
struct Binary : iptng_perf_binary {
  enum class Kind {
    file,
    listed,  // By the user, for a raw trace.
    vdso,
    anonymous,
    kernel,
    module,
    bpf,           // One function. Its code is in the recording's header, or in kcore.
    kernel_stubs,  // One too. Their code is in text pokes, or in kcore.
  };

  Binary() : iptng_perf_binary{} {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  [[nodiscard]] bool has_file() const {
    return kind != Kind::anonymous && kind != Kind::kernel_stubs;
  }
  [[nodiscard]] bool is_found() const { return status == iptng_perf_found; }
  [[nodiscard]] bool is_one_function() const { return kind >= Kind::bpf; }

  // Whether its file has its names. If not, kallsyms may, or it is one function of its own name.
  [[nodiscard]] bool has_own_symbols() const { return is_kernel == 0 || facts.has_symbols; }

  Kind kind = Kind::file;
  uint64_t size = 0;                   // These two are of its first mapping, like `address`.
  uint64_t inode = 0;                  // 0 if it was not recorded.
  bool is_late = false;                // The kernel has loaded it during the recording.
  std::optional<uint64_t> bpf_offset;  // Of its code, among that of all programs.

  std::atomic<bool> is_looked_up = false;  // Until then, its status and all below may change.
  bool is_read_by_address = false;  // Through the segments, which then have run-time addresses.
  ElfFacts facts;
  std::string path_text;
  std::string found_build_id_text;
  std::string origin_text;
  std::string doubt_text;
};

inline const Binary& binary_of(const iptng_perf_mapping& mapping) {
  return static_cast<const Binary&>(*mapping.binary);
}

// What is known of the recording's own file.
struct RecordingFile {
  std::string folder{};               // If it is a directory.
  std::optional<int64_t> modified{};  // In seconds.
  bool has_kernel_trace = false;
};

class Binaries {
 public:
  Binaries(const Features& features, CodeFolders folders, RecordingFile recording = {});

  // The same one for the same arguments. Without a build id, the one recorded for the name applies.
  // Only a function in the kernel has an address.
  Binary& intern(Binary::Kind kind, std::string_view name, std::string build_id = {},
                 uint64_t address = 0);
  Binary& kernel() { return intern(Binary::Kind::kernel, kernel_name, kernel_.build_id); }
  void note_mapping(const iptng_perf_mapping& mapping);

  // From the kernel's MMAP: where one of its symbols was at run time, and perhaps its build id.
  // Must precede looking the kernel up.
  void describe_kernel(std::string_view symbol, uint64_t address, std::string build_id);

  // The program of that id has been loaded. `find` gives what is now mapped at an address, or null.
  void note_bpf_program(uint32_t id,
                        const std::function<const iptng_perf_mapping*(uint64_t)>& find);

  // Comes after all of those. From then on, any thread may use the const methods, and another
  // replay of the same records changes nothing.
  void finish();

  [[nodiscard]] size_t size() const { return binaries_.size(); }

  // As it is, which may be before the search.
  [[nodiscard]] const Binary& operator[](size_t index) const { return binaries_[index]; }

  // These search for the file, the first time.
  const Binary& look_up(size_t index) const;
  const Binary& look_up(const iptng_perf_mapping& mapping) const {
    return look_up(mapping.binary->index);
  }

  // Each path is empty if there is no such file.
  [[nodiscard]] const std::string& kcore() const { return kernel_files_.kcore; }
  [[nodiscard]] const std::string& kallsyms() const { return kernel_files_.kallsyms; }

  // What must be added to the addresses in that list. If it is not 0, the list has no modules.
  [[nodiscard]] uint64_t kallsyms_shift() const { return kernel_files_.shift; }

  // The list that names a binary of the kernel, or "".
  [[nodiscard]] std::string symbol_list_of(const Binary& binary) const;

  // The file that may name a process's generated code.
  [[nodiscard]] std::string perf_map_of(int32_t pid) const;

  // Empty unless the recording is a directory.
  [[nodiscard]] const std::string& recording_folder() const { return recording_.folder; }

  // The kernel, if there is a copy of its memory.
  [[nodiscard]] const Binary* kernel_in_kcore() const { return kernel_in_kcore_; }

  // Its address at run time.
  [[nodiscard]] std::optional<uint64_t> find_kernel_symbol(std::string_view name) const;

 private:
  // code_search.cpp
  void search(Binary& binary) const;
  bool search_kernel_memory(Binary& binary) const;
  bool search_archive(Binary& binary) const;
  bool search_files(Binary& binary) const;
  void search_vdso(Binary& binary) const;
  bool try_file(Binary& binary, const std::string& path, bool is_vouched_for) const;
  [[nodiscard]] std::vector<std::string> paths_of(const Binary& binary) const;
  [[nodiscard]] const char* doubt_about(const Binary& binary) const;

  const Features& features_;
  CodeFolders folders_;
  RecordingFile recording_;
  PackedCode packed_{recording_.folder};
  mutable std::mutex searching_;
  mutable std::deque<Binary> binaries_;
  mutable Copies copies_;
  std::map<std::tuple<Binary::Kind, std::string, std::string, uint64_t>, Binary*> by_identity_;
  uint64_t name_bytes_ = 0;
  std::multimap<uint32_t, const perf::BpfFunction*> bpf_by_program_;
  std::string bpf_code_;  // A path.
  bool is_kernel_described_ = false;
  bool is_finished_ = false;
  TracedKernel kernel_;
  KernelFiles kernel_files_;
  std::optional<ElfFacts> kcore_facts_;
  const Binary* kernel_in_kcore_ = nullptr;
};

}  // namespace iptng::recording
