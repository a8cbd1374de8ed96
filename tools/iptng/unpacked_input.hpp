// Lets every subcommand take an archive as its input.
#pragma once

#include "bundle/temporary_folder.hpp"
#include "iptng/input.hpp"

namespace iptng::tools {

// If the input is an archive, this unpacks it for as long as it lasts, and sets `input.archive`.
// Any other input is left unread, and its faults are for the subcommand to find.
class UnpackedInput {
 public:
  explicit UnpackedInput(InputSettings& input);

 private:
  // It stays open, since the writer of a named pipe would take its closing for the end.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::optional<bundle::TemporaryFolder> folder_;
};

}  // namespace iptng::tools
