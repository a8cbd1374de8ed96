#include "bundle/new_files.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "platform/failure.hpp"

namespace iptng::bundle {
namespace {

namespace fs = std::filesystem;

std::string created(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Failure("cannot create " + folder + ": " + error.message());
  return folder;
}

}  // namespace

bool stays_inside(const std::string& name) {
  const fs::path path = name;
  return path.is_relative() && std::count(path.begin(), path.end(), "..") == 0;
}

NewFiles::NewFiles(std::string folder) : folder_(std::move(folder)), drafts_(created(folder_)) {}

std::string NewFiles::path_of(const std::string& name) const {
  return (fs::path(folder_) / name).lexically_normal();
}

void NewFiles::append(const std::string& name, std::string_view bytes) {
  constexpr size_t most_unwritten = 8 << 20;
  unwritten_[name] += bytes;
  unwritten_size_ += bytes.size();
  if (unwritten_size_ > most_unwritten) flush();
}

void NewFiles::flush() {
  for (const auto& [name, bytes] : unwritten_) {
    const fs::path draft = fs::path(drafts_.path()) / name;
    created(draft.parent_path());
    std::ofstream file(draft, std::ios::binary | std::ios::app);
    if (!(file << bytes).flush()) fail_to("write " + path_of(name));
  }
  unwritten_.clear();
  unwritten_size_ = 0;
}

bool NewFiles::copy(const std::string& name, const std::string& source) {
  const fs::path draft = fs::path(drafts_.path()) / name;
  std::error_code error;
  if (!stays_inside(name) || fs::exists(draft, error)) return false;
  fs::create_directories(draft.parent_path(), error);
  if (error == std::errc::not_a_directory || error == std::errc::filename_too_long) return false;
  if (!error) fs::copy_file(source, draft, error);
  if (error) throw Failure("cannot write " + path_of(name) + ": " + error.message());

  // The recording chose the file, which may be set-user-ID.
  fs::permissions(draft, fs::perms::set_uid | fs::perms::set_gid, fs::perm_options::remove);
  return true;
}

void NewFiles::complete() {
  flush();
  std::set<fs::path> names;
  for (const auto& draft : fs::directory_iterator(drafts_.path())) {
    names.insert(draft.path().filename());
  }
  for (const fs::path& name : names) {
    if (fs::exists(fs::symlink_status(folder_ / name))) {
      throw Failure(path_of(name) + " exists, so nothing was written; remove it, or use -o");
    }
  }
  for (const fs::path& name : names) fs::rename(drafts_.path() / name, folder_ / name);
}

}  // namespace iptng::bundle
