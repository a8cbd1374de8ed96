// Where a subcommand's -o goes.
#pragma once

#include <string>
#include <string_view>

namespace iptng::tools {

// Fails if the two name one file.
void refuse_to_overwrite(const std::string& output, const std::string& input);

// "-" is standard output. A regular file appears whole or not at all, so that a job that is killed
// or runs out of disk leaves nothing that looks like a result.
class OutputFile {
 public:
  // Fails now if it is plain that writing will.
  explicit OutputFile(std::string path);

  [[nodiscard]] bool is_terminal() const;

  // Call it once.
  void write(std::string_view content) const;

 private:
  void replace(std::string_view content) const;

  std::string path_;
  std::string target_;  // The regular file behind any links. Empty for a device or a pipe.
};

}  // namespace iptng::tools
