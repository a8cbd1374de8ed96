#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "bundle/archive.hpp"
#include "bundle/new_files.hpp"

namespace iptng::bundle {
namespace {

constexpr size_t unpacking_step = 256 << 10;
constexpr perf::Limit max_members{1 << 20, "files"};

// It writes nothing but regular files, and those only inside the folder.
class Unpacker {
 public:
  Unpacker(int descriptor, std::filesystem::path folder) : folder_(std::move(folder)) {
    if (!tar_) throw std::bad_alloc();
    archive_read_support_filter_zstd(tar_.get());
    archive_read_support_format_tar(tar_.get());
    if (archive_read_open_fd(tar_.get(), descriptor, unpacking_step) != ARCHIVE_OK) refuse();
  }

  // Throws Damaged if the rest cannot be read.
  void read_all() {
    archive_entry* entry = nullptr;
    for (uint64_t count = 1;; ++count) {
      const int status = archive_read_next_header(tar_.get(), &entry);
      if (status == ARCHIVE_EOF) return;
      if (status < ARCHIVE_WARN) count == 1 ? refuse() : fail_at("behind " + name_);
      max_members.check(count);
      if (archive_entry_filetype(entry) == AE_IFDIR) continue;

      const char* const name = archive_entry_pathname(entry);
      name_ = name != nullptr ? name : "";
      if (count == 1 && !name_.starts_with(archive_root)) refuse();
      if (!name_.starts_with(archive_root) || !stays_inside(name_.substr(archive_root.size())) ||
          archive_entry_filetype(entry) != AE_IFREG) {
        throw Failure(fmt::format("its member {} is no regular file in {}", name_, archive_root));
      }
      name_.erase(0, archive_root.size());
      read_member(static_cast<uint64_t>(archive_entry_size(entry)));
    }
  }

  [[noreturn]] static void refuse() {
    throw Failure(
        "it is neither a perf.data file nor made by `iptng archive`; pipe a compressed recording "
        "through zstdcat");
  }

 private:
  [[noreturn]] void fail_at(const std::string& place) const {
    const char* const cause = archive_error_string(tar_.get());
    throw perf::Damaged(fmt::format("the archive is damaged or cut short {} ({})", place,
                                    cause != nullptr ? cause : "it cannot be read"));
  }

  // A part of the trace is of use. A part of a binary would only mislead.
  void read_member(uint64_t size) {
    const std::filesystem::path path = folder_ / name_;
    const std::string action = fmt::format("unpack {} in {}", name_, File::temporary_folder());
    if (size > std::filesystem::space(folder_).available) {
      throw Failure(
          fmt::format("there is no room to {}: it has {} bytes; set TMPDIR", action, size));
    }
    std::error_code ignored;
    std::filesystem::create_directories(path.parent_path(), ignored);
    std::ofstream file(path, std::ios::binary);
    la_ssize_t count = 0;
    while (file && (count = archive_read_data(tar_.get(), bytes_.data(), bytes_.size())) > 0) {
      file.write(bytes_.data(), count);
    }
    if (!file.flush()) fail_to(action);
    if (count == 0) return;
    if (name_ != "data") std::filesystem::remove(path);
    fail_at("in " + name_);
  }

  std::filesystem::path folder_;
  std::unique_ptr<archive, int (*)(archive*)> tar_{archive_read_new(), archive_read_free};
  std::string name_;  // Of the latest member.
  std::vector<char> bytes_ = std::vector<char>(unpacking_step);
};

}  // namespace

std::string unpack(int descriptor, const std::string& folder) {
  std::string damage;
  try {
    Unpacker(descriptor, folder).read_all();
  } catch (const perf::Damaged& failure) {
    damage = failure.what();
  }
  if (!recording::PackedCode(folder).exists() || !std::filesystem::exists(folder + "/data")) {
    if (damage.empty()) Unpacker::refuse();
    throw Failure(damage + ", before its trace");
  }
  return damage;
}

}  // namespace iptng::bundle
