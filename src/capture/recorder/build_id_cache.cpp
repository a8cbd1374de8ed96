#include "recorder/build_id_cache.hpp"

#include <filesystem>

#include "elf/elf_file.hpp"
#include "perf/features.hpp"
#include "recorder/descriptor.hpp"

namespace iptng::record {

namespace {

namespace fs = std::filesystem;

// An entry that is a hard link changes if the original is overwritten. And a stripped file has the
// id of the whole one, whose symbols it must not hide.
bool will_do(const fs::path& entry, const std::string& id, uint64_t size) {
  const elf::ElfFile cached(entry);
  return cached.build_id() == id && cached.size() >= size;
}

}  // namespace

// Other recorders and decoders may be at work in the cache, so each entry appears whole.
void BuildIdCache::add(const CodeFile& file) try {
  if (folder_.empty() || file.build_id.size() < 2) return;
  const fs::path cache = folder_;
  const std::string id = perf::hex_of(bytes_of(file.build_id));
  const elf::ElfFile original(file.path);
  const fs::path link = cache / ".build-id" / id.substr(0, 2) / id.substr(2);
  if (original.build_id() != id || will_do(link / "elf", id, original.size())) return;

  const fs::path entry = fs::path(file.path).relative_path() / id;
  const fs::path copy = cache / entry / "elf";
  const auto replace = [](const fs::path& path, const auto& create) {
    const fs::path draft = path.string() + ".new-" + std::to_string(getpid());
    fs::create_directories(path.parent_path());
    fs::remove(draft);
    create(draft);
    fs::rename(draft, path);
  };
  if (!will_do(copy, id, original.size())) {
    replace(copy, [&](const fs::path& draft) {
      std::error_code cannot_link;
      fs::create_hard_link(file.path, draft, cannot_link);
      if (cannot_link) fs::copy_file(file.path, draft);
    });
  }
  replace(link, [&](const fs::path& draft) { fs::create_symlink("../.." / entry, draft); });
} catch (const std::filesystem::filesystem_error& error) {
  if (!first_failure_.empty()) return;
  first_failure_ = "failed to keep " + file.path + " in " + folder_ + ": " + error.code().message();
}

}  // namespace iptng::record
