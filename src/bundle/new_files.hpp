// Files that appear in a folder all together or not at all, and replace nothing.
#pragma once

#include <map>

#include "bundle/temporary_folder.hpp"
#include "platform/file.hpp"

namespace iptng::bundle {

// A name is relative to the folder, and may have folders of its own. All throw a Failure.
class NewFiles {
 public:
  // It is created if need be.
  explicit NewFiles(std::string folder);

  // What the file will be called, for a command or a message.
  [[nodiscard]] std::string path_of(const std::string& name) const;

  // Any number of files can be written in turns.
  void append(const std::string& name, std::string_view bytes);
  void append(const std::string& name, ByteSpan bytes) {
    append(name, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  // Returns false, and does nothing, if that name is taken or leads out of its first folder.
  [[nodiscard]] bool copy(const std::string& name, const std::string& source);

  // Puts them in their places.
  void complete();

 private:
  void flush();

  std::string folder_;
  TemporaryFolder drafts_;
  std::map<std::string, std::string> unwritten_;
  size_t unwritten_size_ = 0;
};

// Whether it is relative, and has no "..".
bool stays_inside(const std::string& name);

}  // namespace iptng::bundle
