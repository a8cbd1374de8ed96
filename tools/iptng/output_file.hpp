// Where a subcommand's -o goes.
#pragma once

#include <memory>
#include <optional>

#include "common/output.hpp"

namespace iptng::tools {

// Fails if the two name one file. An input of "-" is whatever is on standard input.
void refuse_to_overwrite(const std::string& output, const std::string& input);

// "-" is standard output. A regular file appears whole or not at all, so that a job that is killed
// or runs out of disk leaves nothing that looks like a result. There is one at a time.
class OutputFile {
 public:
  // Fails now if it is plain that writing will. It never replaces an ELF file, since that may be a
  // binary, a debug file or a kcore that is about to be read.
  // With `may_compress`, a name that ends in .gz gets a file of that kind.
  explicit OutputFile(std::string path, bool may_compress = false);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] bool is_terminal() const;

  // For `what` that is no text.
  void refuse_terminal(std::string_view what) const;

  Output& output() { return *output_; }
  void flush();

  // Puts the file in its place. Without this call, an older one stays.
  void complete();

 private:
  void open_draft();
  void compress();

  std::string path_;
  std::string target_;  // The regular file behind any links. Empty for a device or a pipe.
  std::string draft_;   // What is written in its place, until it is complete.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::optional<Output> output_;
};

}  // namespace iptng::tools
