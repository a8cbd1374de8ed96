// Where the files of a recording are looked for.
#pragma once

#include <string>

namespace iptng::recording {

struct CodeFolders {
  // The cache is that of perf's configuration, or else ~/.debug. With a symfs, it is .debug there.
  static CodeFolders with_defaults(std::string symfs, std::string build_id_cache);

  std::string symfs{};  // Without a slash at its end.
  std::string build_id_cache{};
  std::string machine{};  // What has the /proc and /sys of the running kernel. Only tests set it.
};

}  // namespace iptng::recording
