// The binaries that counts refer to, found again on this machine.
#pragma once

#include <vector>

#include "analysis/counts/counts.hpp"
#include "analysis/text.hpp"
#include "symbols/function_map.hpp"
#include "x86/instruction.hpp"

namespace iptng::analysis::counts {

// One binary, with what this machine knows about it. Copies share what has been read, and each may
// be used by another thread.
class Code {
 public:
  // `path` is empty if there is no file.
  Code(const BinaryCounts& counts, const std::string& path, const recording::CodeFolders& folders);

  [[nodiscard]] const BinaryCounts& counts() const { return *counts_; }

  // Its answers are empty if there is no file.
  symbols::Binary& binary() { return shared_->binary; }
  symbols::FunctionMap& functions();
  const symbols::SymbolTable& symbols() { return functions().table(); }

  [[nodiscard]] const std::string& path() const { return shared_->path; }
  [[nodiscard]] bool has_bytes() const { return has_bytes_; }

  // The stretches of its functions in which a block starts, in order.
  std::vector<symbols::FunctionMap::Span> spans_that_ran();

  // Those and all other parts of the same functions, by their entries.
  std::map<uint64_t, std::vector<symbols::FunctionMap::Span>> functions_that_ran();

  // Calls `visit` with the offset of each instruction in the stretch, and the instruction.
  template <class Visit>
  void for_each_instruction(const symbols::FunctionMap::Span& span, Visit visit) {
    for (uint64_t offset = span.start; offset < span.end;) {
      const x86::Instruction instruction = decode(offset, mode());
      if (instruction.size == 0) return;
      visit(offset, instruction);
      offset += instruction.size;
    }
  }

  [[nodiscard]] pt_exec_mode mode() const {
    return counts_->blocks.empty() ? ptem_64bit : counts_->blocks.begin()->first.mode;
  }

  // Its size is 0 if the file has none there. Offsets should mostly ascend.
  x86::Instruction decode(uint64_t offset, pt_exec_mode mode);

 private:
  struct Shared {
    Shared(std::string its_path, symbols::Location location)
        : path(std::move(its_path)), binary(std::move(location)) {}

    std::string path;
    symbols::Binary binary;
    std::once_flag has_functions;
    symbols::SymbolTable kernel;
    std::optional<symbols::FunctionMap> functions;
  };

  const BinaryCounts* counts_;
  bool has_bytes_;
  std::shared_ptr<Shared> shared_;
  std::optional<uint64_t> chunk_start_;
  std::vector<uint8_t> chunk_;
};

class FoundCode {
 public:
  // A file is used only if it is the one that was counted. `counts` must outlive this object.
  // `recording` is the directory of one, or of an unpacked archive, or empty.
  FoundCode(const Counts& counts, recording::CodeFolders folders, std::string recording = {});

  // A line for each binary that is missing or has changed.
  [[nodiscard]] const std::vector<std::string>& complaints() const { return complaints_; }

  // One at a time, since debug information is large. Nothing of one is read until it is asked for.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [counts, path] : paths_) {
      Code code(*counts, path, folders_);
      visit(code);
    }
  }

 private:
  std::string find(const BinaryId& id, const BinaryCounts& binary);

  recording::CodeFolders folders_;
  std::string recording_;
  recording::Copies copies_;
  std::vector<std::pair<const BinaryCounts*, std::string>> paths_;
  std::vector<std::string> complaints_;
};

}  // namespace iptng::analysis::counts
