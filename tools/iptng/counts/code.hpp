// The binaries that counts refer to, found again on this machine.
#pragma once

#include <vector>

#include "common/program.hpp"
#include "iptng/counts/counts.hpp"
#include "x86/instruction.hpp"

namespace iptng::tools::counts {

// One binary, with what this machine knows about it.
class Code {
 public:
  // `path` is empty if there is no file.
  Code(const BinaryCounts& counts, const std::string& path, const InputSettings& input);

  [[nodiscard]] const BinaryCounts& counts() const { return counts_; }

  // Its answers are empty if there is no file.
  symbols::Binary& binary() { return binary_; }
  const symbols::SymbolTable& symbols() { return counts_.is_kernel ? kernel_ : binary_.symbols(); }

  // Its size is 0 if the file has none there. Offsets should mostly ascend.
  x86::Instruction decode(uint64_t offset, pt_exec_mode mode);

 private:
  const BinaryCounts& counts_;
  symbols::Binary binary_;
  symbols::SymbolTable kernel_;
  std::optional<uint64_t> chunk_start_;
  std::vector<uint8_t> chunk_;
};

class FoundCode {
 public:
  // A file is used only if it is the one that was counted. Both arguments must outlive this object.
  FoundCode(const Counts& counts, const InputSettings& input);

  // A line for each binary that is missing or has changed.
  [[nodiscard]] const std::vector<std::string>& complaints() const { return complaints_; }

  // One at a time, since debug information is large.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [counts, path] : paths_) {
      Code code(*counts, path, input_);
      visit(code);
    }
  }

 private:
  std::string find(const BinaryId& id, const BinaryCounts& binary);

  const InputSettings& input_;
  std::vector<std::pair<const BinaryCounts*, std::string>> paths_;
  std::vector<std::string> complaints_;
};

}  // namespace iptng::tools::counts
