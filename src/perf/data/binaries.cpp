#include "perf/data/binaries.hpp"

#include <filesystem>
#include <set>

#include "perf/data/failure.hpp"

namespace iptng::perf {
namespace {

namespace fs = std::filesystem;
using Kind = Binary::Kind;

std::string if_regular(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ? path : "";
}

// Old recorders fill short ids up with zeros.
bool is_same_build(std::string_view recorded, std::string_view found) {
  return !found.empty() && recorded.starts_with(found) &&
         recorded.find_first_not_of('0', found.size()) == std::string_view::npos;
}

// Returns whether the file will do. A cached one is known by its place, and needs no id of its own.
bool try_file(Binary& binary, const std::string& path, bool is_vouched_for) {
  std::optional<ElfFacts> facts = examine_file(path);
  if (!facts) {
    if (binary.status == iptng_perf_missing) binary.path_text = path;
    return false;
  }
  binary.path_text = path;
  if (*binary.build_id == '\0' || is_same_build(binary.build_id, facts->build_id) ||
      (is_vouched_for && facts->build_id.empty())) {
    binary.status = iptng_perf_found;
    binary.found_build_id_text.clear();
    binary.facts = std::move(*facts);
    return true;
  }
  binary.status = iptng_perf_changed;
  binary.found_build_id_text = facts->build_id;
  return false;
}

}  // namespace

const Binary& Binaries::intern(Kind kind, std::string_view name, std::string build_id) {
  if (build_id.empty()) build_id = features_.build_id_of(name);
  std::tuple identity(kind, std::string(name), std::move(build_id));
  if (const auto known = by_identity_.find(identity); known != by_identity_.end()) {
    return *known->second;
  }
  max_binaries.check(binaries_.size() + 1);
  max_name_bytes.check(name_bytes_ += name.size());

  Binary& binary = binaries_.emplace_back();
  const auto& kept = by_identity_.emplace(std::move(identity), &binary).first->first;
  binary.kind = kind;
  binary.name = std::get<1>(kept).c_str();
  binary.build_id = std::get<2>(kept).c_str();
  binary.path = binary.found_build_id = "";
  binary.index = static_cast<uint32_t>(binaries_.size() - 1);
  binary.status = kind == Kind::anonymous || kind == Kind::kernel_stubs ? iptng_perf_anonymous
                                                                        : iptng_perf_missing;
  binary.is_kernel = kind >= Kind::kernel;
  return binary;
}

const Binary& Binaries::look_up(size_t index) {
  Binary& binary = binaries_[index];
  if (binary.is_looked_up || binary.status == iptng_perf_anonymous) return binary;
  search(binary);
  binary.path = binary.path_text.c_str();
  binary.found_build_id = binary.found_build_id_text.c_str();
  binary.is_looked_up = true;
  return binary;
}

void Binaries::search(Binary& binary) {
  if (auto facts = binary.is_kernel ? examine_file(kcore()) : std::nullopt) {
    binary.status = iptng_perf_found;
    binary.path_text = kcore();
    binary.facts = std::move(*facts);
    binary.is_read_by_address = true;
    return;
  }
  // In an old cache, the link leads to the file and not to its folder.
  const std::string entry = cached(binary.build_id);
  const bool is_cached =
      !entry.empty() &&
      (try_file(binary, entry, true) ||
       try_file(binary, entry + (binary.kind == Kind::vdso ? "/vdso" : "/elf"), true));
  if (!is_cached) {
    for (const std::string& path : paths_of(binary)) {
      if (try_file(binary, path, false)) break;
    }
  }
  if (binary.kind == Kind::kernel && binary.is_found()) {
    const uint64_t shift = relocation(binary.path_text, find_elf_symbol);
    for (Segment& segment : binary.facts.segments) segment.address += shift;
    binary.is_read_by_address = true;
  } else {
    binary.facts.segments = {};
  }
}

std::string Binaries::cached(std::string_view build_id) const {
  if (paths_.cache.empty() || build_id.size() <= 2) return {};
  std::string entry = paths_.cache + "/.build-id/";
  return entry.append(build_id.substr(0, 2)).append("/").append(build_id.substr(2));
}

std::vector<std::string> Binaries::paths_of(const Binary& binary) const {
  const std::string& root = paths_.symfs;
  if (binary.kind == Kind::kernel) {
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
  if (binary.kind == Kind::bpf || name.starts_with('[')) return {};
  return {root.empty() || name.starts_with('/') ? root + name : root + "/" + name};
}

// The cache can hold copies from several boots, each with the kernel at another address.
std::string Binaries::kcore_folder() const {
  std::string beside = paths_.recording + "/kcore_dir";
  if (!paths_.recording.empty() && !if_regular(beside + "/kcore").empty()) return beside;
  if (paths_.cache.empty() || kernel_id_.empty()) return {};

  std::set<std::string, std::greater<>> newest_first;
  std::error_code error;
  for (fs::directory_iterator copy(paths_.cache + "/[kernel.kcore]/" + kernel_id_, error);
       !error && copy != fs::directory_iterator(); copy.increment(error)) {
    newest_first.insert(copy->path());
  }
  for (const std::string& folder : newest_first) {
    if (if_regular(folder + "/kcore").empty()) continue;
    if (relocation(folder + "/kallsyms", find_listed_symbol) == 0) return folder;
  }
  return {};
}

const Binaries::KernelFiles& Binaries::kernel_files() {
  if (kernel_files_) return *kernel_files_;
  KernelFiles files;
  if (const std::string folder = kcore_folder(); !folder.empty()) {
    files = {folder + "/kcore", if_regular(folder + "/kallsyms")};
  }
  const std::string entry = cached(kernel_id_);
  if (files.kallsyms.empty() && !entry.empty()) files.kallsyms = if_regular(entry + "/kallsyms");
  return kernel_files_.emplace(std::move(files));
}

// What must be added to the addresses in a file of the kernel's symbols.
uint64_t Binaries::relocation(const std::string& path, decltype(find_elf_symbol) find) const {
  if (!anchor_ || anchor_->second == 0) return 0;
  return anchor_->second - find(path, anchor_->first).value_or(anchor_->second);
}

std::optional<uint64_t> Binaries::find_kernel_symbol(std::string_view name) {
  const auto find_in = [&](const std::string& path, decltype(find_elf_symbol) find) {
    const auto address = find(path, name);
    return address ? std::optional(*address + relocation(path, find)) : std::nullopt;
  };
  if (const auto address = find_in(kallsyms(), find_listed_symbol)) return address;
  for (const Binary& binary : binaries_) {
    if (binary.kind == Kind::kernel && look_up(binary.index).is_found()) {
      return find_in(binary.path_text, find_elf_symbol);
    }
  }
  return std::nullopt;
}

}  // namespace iptng::perf
