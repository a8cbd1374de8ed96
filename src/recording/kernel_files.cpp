#include "recording/kernel_files.hpp"

#include <filesystem>
#include <set>

#include "recording/packed_code.hpp"

namespace iptng::recording {
namespace {

std::string if_regular(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? path : "";
}

// The cache can hold copies from several boots, each with the kernel at another address.
std::string cached_kcore_folder(const TracedKernel& kernel, const std::string& cache) {
  if (cache.empty() || kernel.build_id.empty()) return {};
  std::set<std::string, std::greater<>> newest_first;
  std::error_code error;
  for (std::filesystem::directory_iterator copy(cache + "/[kernel.kcore]/" + kernel.build_id,
                                                error);
       !error && copy != std::filesystem::directory_iterator(); copy.increment(error)) {
    newest_first.insert(copy->path());
  }
  for (const std::string& folder : newest_first) {
    if (if_regular(folder + "/kcore").empty()) continue;
    if (kernel.shift_of(folder + "/kallsyms", elf::find_listed_symbol).value_or(0) == 0)
      return folder;
  }
  return {};
}

// A module that has been loaded again since the recording is left out.
std::string copy_kcore(const TracedKernel& kernel, const RunningKernel& running, Copies& copies) {
  std::vector<elf::Segment> ranges;
  for (const auto& [module, range] : kernel.parts) {
    if (module.empty() || running.has_module_at(module, range.address)) ranges.push_back(range);
  }
  return ranges.empty() ? "" : copies.of(running.copy_memory(ranges));
}

}  // namespace

std::optional<uint64_t> TracedKernel::shift_of(const std::string& path,
                                               decltype(elf::find_elf_symbol) find) const {
  const auto listed = anchor_address != 0 ? find(path, anchor) : std::nullopt;
  return listed ? std::optional(anchor_address - *listed) : std::nullopt;
}

KernelFiles KernelFiles::find(const TracedKernel& kernel, const CodeFolders& folders,
                              const std::string& recording, Copies& copies) {
  KernelFiles files;
  const auto take_folder = [&](const std::string& folder, const char* its_origin) {
    if (!files.kcore.empty() || folder.empty() || if_regular(folder + "/kcore").empty()) return;
    files = {folder + "/kcore", its_origin, if_regular(folder + "/kallsyms")};
  };
  if (!recording.empty()) take_folder(recording + "/kcore_dir", "the recording");
  if (files.kcore.empty())
    take_folder(cached_kcore_folder(kernel, folders.build_id_cache), "the build-id cache");
  if (!files.kallsyms.empty()) return files;

  files.kallsyms = if_regular(PackedCode(recording).path_of(PackedCode::kallsyms_file));
  if (!files.kallsyms.empty()) {
    files.shift = kernel.shift_of(files.kallsyms, elf::find_listed_symbol).value_or(0);
    return files;
  }

  // Without privileges all of its addresses are 0, and then it has no anchor.
  const RunningKernel running(folders.machine);
  std::optional<uint64_t> running_shift;
  if (is_same_build(kernel.build_id, running.build_id())) {
    running_shift = kernel.shift_of(running.kallsyms(), elf::find_listed_symbol);
  }
  const bool is_this_boot = running_shift.value_or(1) == 0;
  if (is_this_boot && files.kcore.empty()) {
    files = {copy_kcore(kernel, running, copies), "the running kernel"};
  }
  const std::string entry = cache_entry(folders, kernel.build_id);
  if (!is_this_boot && !entry.empty()) files.kallsyms = if_regular(entry + "/kallsyms");
  if (files.kallsyms.empty() && running_shift) files.kallsyms = running.kallsyms();
  files.shift = kernel.shift_of(files.kallsyms, elf::find_listed_symbol).value_or(0);
  return files;
}

std::string cache_entry(const CodeFolders& folders, std::string_view build_id) {
  if (folders.build_id_cache.empty() || build_id.size() <= 2) return {};
  std::string entry = folders.build_id_cache + "/.build-id/";
  return entry.append(build_id.substr(0, 2)).append("/").append(build_id.substr(2));
}

bool is_same_build(std::string_view recorded, std::string_view found) {
  return !found.empty() && recorded.starts_with(found) &&
         recorded.find_first_not_of('0', found.size()) == std::string_view::npos;
}

}  // namespace iptng::recording
