// The ELF file that keeps the code of a recording which is in no other file.
//
// The file is a row of *windows*. Each stands for a range of addresses in some process, and an
// MMAP2 record says from when on. A window starts empty, and gets the bytes of each block as that
// first runs. To fill it in late does no harm, since no earlier trace has been there. Only code
// that differs from what a window already holds needs a new one. What never ran stays a hole.
#pragma once

#include <map>
#include <optional>

#include "recorder/code_file.hpp"
#include "recorder/descriptor.hpp"

namespace iptng::record {

// perf takes the rest of an instruction that crosses the end of a mapping from the same file. So a
// window holds this many bytes more than it maps.
inline constexpr uint64_t instruction_overhang = 15;

struct Window {
  // Whether it has nothing else where `code` would go.
  [[nodiscard]] bool admits(uint64_t address, ByteSpan code) const;

  uint64_t start;  // The addresses that it stands for.
  uint64_t end;
  uint64_t offset;  // In the file.
  std::vector<uint8_t> bytes;
  std::vector<bool> is_filled;
};

class GeneratedCode {
 public:
  // The file is created with the first window. `path` must be absolute. If it is a folder's, with
  // a slash at the end, the file gets a new name in there.
  explicit GeneratedCode(std::string path);

  [[nodiscard]] bool exists() const { return descriptor_.get() >= 0; }
  [[nodiscard]] const CodeFile& file() const { return file_; }

  std::shared_ptr<Window> add_window(uint64_t start, uint64_t end);

  // The window must admit the code.
  void fill(Window& window, uint64_t address, ByteSpan code);

  // Names a range of the file.
  void add_function(uint64_t offset, uint64_t size, const std::string& name);

  // Adds the symbol table. Until then the file serves without names.
  void finish();

 private:
  static constexpr uint64_t code_offset = 4096;

  struct Function {
    uint64_t size;
    std::string name;
  };

  void write_head(std::optional<uint64_t> section_table);

  CodeFile file_;
  Descriptor descriptor_;
  uint64_t size_ = code_offset;
  std::map<uint64_t, Function> functions_;  // By offset.
};

}  // namespace iptng::record
