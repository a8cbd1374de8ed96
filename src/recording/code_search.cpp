// The places in which Binaries looks for code, in their order, and what it trusts.
#include <filesystem>

#include "recording/binaries.hpp"

namespace iptng::recording {
namespace {

// Those of the cache that are as large as the mapping, and of the same series of kernels.
std::vector<std::string> plausible_vdsos(const std::string& cache, const Binary& binary,
                                         std::string_view release) {
  constexpr uint64_t page_size = 4096;
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator copy(cache + "/" + binary.name, error);
       !error && copy != std::filesystem::directory_iterator(); copy.increment(error)) {
    const std::string path = copy->path() / "vdso";
    const auto facts = examine_file(path);
    if (!facts || binary.size - facts->file_size >= page_size) continue;
    const uint32_t version = facts->linux_version;
    if (release.starts_with(std::to_string(version >> 16) + '.' +
                            std::to_string(version >> 8 & 0xff) + '.')) {
      paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace

void Binaries::search(Binary& binary) const {
  if (binary.is_kernel != 0 && search_kernel_memory(binary)) {
    binary.status = iptng_perf_found;
    binary.is_read_by_address = true;
    return;
  }
  if (search_archive(binary)) {
    binary.doubt = binary.doubt_text.c_str();
  } else if (search_files(binary)) {
    binary.doubt = doubt_about(binary);
  } else if (binary.kind == Binary::Kind::vdso) {
    search_vdso(binary);
  }
  if (binary.kind == Binary::Kind::kernel && binary.is_found()) {
    const uint64_t shift = kernel_.shift_of(binary.path_text, find_elf_symbol).value_or(0);
    for (Segment& segment : binary.facts.segments) segment.address += shift;
    binary.is_read_by_address = true;
  } else {
    binary.facts.segments = {};
  }
}

// Where a program is loaded later, kcore has only the filling of free space. The list of symbols
// that was copied with it tells.
bool Binaries::search_kernel_memory(Binary& binary) const {
  if (binary.bpf_offset && !bpf_code_.empty()) {
    binary.path_text = bpf_code_;
    binary.origin_text = "the recording";
    binary.facts.file_size = features_.bpf.code.size();
    binary.facts.segments = {{binary.address, binary.size, *binary.bpf_offset}};
    return true;
  }
  if (!kcore_facts_) return false;
  if (binary.is_late && find_listed_symbol(kallsyms(), binary.name) != binary.address) return false;
  const auto has_it = [&](const Segment& each) {
    return binary.address - each.address < each.size;
  };
  if (binary.kind != Binary::Kind::kernel && std::ranges::none_of(kcore_facts_->segments, has_it))
    return false;
  binary.path_text = kcore();
  binary.origin_text = kernel_files_.origin;
  binary.facts = *kcore_facts_;
  return true;
}

// What was in doubt when it was packed still is.
bool Binaries::search_archive(Binary& binary) const {
  const std::string folder =
      packed_.path_of(PackedCode::binary_folder(binary.name, binary.build_id));
  if (folder.empty() || !try_file(binary, folder + PackedCode::binary_file, true)) return false;
  binary.origin_text = "the archive";
  binary.doubt_text = first_line_of(folder + PackedCode::doubt_file);
  return true;
}

bool Binaries::search_files(Binary& binary) const {
  // In an old cache, the link leads to the file and not to its folder.
  const std::string entry = cache_entry(folders_, binary.build_id);
  if (!entry.empty() &&
      (try_file(binary, entry, true) ||
       try_file(binary, entry + (binary.kind == Binary::Kind::vdso ? "/vdso" : "/elf"), true))) {
    return true;
  }
  return std::ranges::any_of(
      paths_of(binary), [&](const std::string& path) { return try_file(binary, path, false); });
}

// The vDSO is a part of the kernel's build. Current perf does not record its id.
void Binaries::search_vdso(Binary& binary) const {
  const RunningKernel running(folders_.machine);
  const bool has_id = *binary.build_id != '\0';
  const bool is_assumed = !has_id && kernel_.build_id.empty() && !features_.os_release.empty() &&
                          features_.os_release == running.release();
  if (std::string_view(binary.name) == "[vdso]" &&
      (has_id || is_assumed || is_same_build(kernel_.build_id, running.build_id()))) {
    const std::string own = copies_.own_vdso();
    const auto facts = examine_file(own);
    if (facts && (!has_id || is_same_build(binary.build_id, facts->build_id)) &&
        try_file(binary, own, false)) {
      binary.origin_text = "the running kernel";
      if (is_assumed) {
        binary.doubt =
            "the recording has no build id for it or for the kernel, so this machine's is assumed, "
            "whose kernel has the same release";
      }
      return;
    }
  }
  if (has_id || folders_.build_id_cache.empty()) return;
  const std::vector<std::string> saved =
      plausible_vdsos(folders_.build_id_cache, binary, features_.os_release);
  if (saved.size() == 1 && try_file(binary, saved.front(), true)) {
    binary.doubt =
        "the recording has no build id for it, so the only one of its size and series in the "
        "build-id cache is assumed";
  }
}

// Returns whether the file will do. A cached one is known by its place, and needs no id of its own.
bool Binaries::try_file(Binary& binary, const std::string& path, bool is_vouched_for) const {
  const std::string readable = binary.kind == Binary::Kind::module ? copies_.unpacked(path) : path;
  std::optional<ElfFacts> facts = examine_file(readable);
  if (facts || binary.status == iptng_perf_missing) binary.path_text = path;
  if (!facts) return false;
  if (*binary.build_id != '\0' && !is_same_build(binary.build_id, facts->build_id) &&
      !(is_vouched_for && facts->build_id.empty())) {
    binary.status = iptng_perf_changed;
    binary.found_build_id_text = facts->build_id;
    return false;
  }
  binary.status = iptng_perf_found;
  binary.found_build_id_text.clear();
  binary.path_text = readable;
  binary.origin_text = readable != path ? "unpacking " + path
                       : is_vouched_for ? "the build-id cache"
                                        : "";
  binary.facts = std::move(*facts);
  return true;
}

std::vector<std::string> Binaries::paths_of(const Binary& binary) const {
  const std::string& root = folders_.symfs;
  if (binary.kind == Binary::Kind::kernel) {
    // Without an id to check, this machine's own kernel must not be taken for the traced one.
    if (*binary.build_id == '\0' && root.empty()) return {};
    const std::string& release = features_.os_release;
    std::vector<std::string> paths = {root + "/usr/lib/debug/boot/vmlinux-" + release,
                                      root + "/usr/lib/debug/lib/modules/" + release + "/vmlinux",
                                      root + "/lib/modules/" + release + "/build/vmlinux",
                                      root + "/boot/vmlinux-" + release,
                                      root + "/boot/vmlinux",
                                      root + "/vmlinux"};
    if (!features_.vmlinux.empty()) paths.insert(paths.begin(), root + features_.vmlinux);
    return paths;
  }
  const std::string name = binary.name;
  if (binary.kind == Binary::Kind::listed) return {name};
  if (binary.kind == Binary::Kind::bpf || name.starts_with('[')) return {};
  return {root.empty() || name.starts_with('/') ? root + name : root + "/" + name};
}

// The files of a symfs are copies, for which the user vouches.
const char* Binaries::doubt_about(const Binary& binary) const {
  if (binary.is_kernel != 0) {
    return "its file lacks the changes that the kernel makes to code as it loads it; record with "
           "`perf record --kcore`";
  }
  if (binary.kind != Binary::Kind::file || *binary.build_id != '\0' || !folders_.symfs.empty())
    return "";
  if (binary.facts.modified > recording_.modified.value_or(INT64_MAX)) {
    return "the recording has no build id for it, and the file has been written since";
  }
  return binary.inode != 0 && binary.inode != binary.facts.inode
             ? "the recording has no build id for it, and the file is not the one that was mapped "
               "(another inode)"
             : "";
}

}  // namespace iptng::recording
