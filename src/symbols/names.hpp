// Copies of the names in a file, which take memory in proportion to the file.
#pragma once

#include <cstdint>
#include <string>

namespace iptng::symbols {

// Any number of entries can point into one long string, and a short name can stand for a long one.
// So there is a budget, far above what a linker's output needs. Once it is spent, names are cut
// short and stay mangled.
class Names {
 public:
  explicit Names(uint64_t file_size);

  std::string copy(const char* text);
  std::string demangled(const std::string& linkage_name);

 private:
  std::string charge(std::string name);

  uint64_t budget_;
};

}  // namespace iptng::symbols
