#pragma once

#include <gelf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace iptng::symbols {

// Where the parts of a file are meant to be loaded.
class Layout {
 public:
  struct Part {
    uint64_t address;
    uint64_t offset;
    uint64_t file_size;
    uint64_t memory_size;
    bool is_code;
  };

  Layout() = default;
  Layout(std::vector<Part> parts, uint64_t entry) : parts_(std::move(parts)), entry_(entry) {}

  [[nodiscard]] std::optional<uint64_t> address_of(uint64_t offset) const;
  [[nodiscard]] std::optional<uint64_t> offset_of(uint64_t address) const;
  [[nodiscard]] std::optional<uint64_t> offset_of_code(uint64_t address) const;
  [[nodiscard]] std::optional<uint64_t> entry_point() const { return offset_of_code(entry_); }

 private:
  std::vector<Part> parts_;
  uint64_t entry_ = 0;
};

// A regular file, read through libelf. One that is missing or not ELF has no sections.
class ElfFile {
 public:
  struct Section {
    std::string_view name;
    GElf_Shdr header;
    Elf_Scn* handle;

    // Empty if it cannot be read.
    [[nodiscard]] std::span<const uint8_t> bytes() const;
  };

  explicit ElfFile(const std::string& path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  // Gives up the descriptor. What has been read stays available.
  void stop_reading();

  [[nodiscard]] Elf* handle() const { return elf_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  [[nodiscard]] std::span<const Section> sections() const { return sections_; }

  // The first such section that has contents, or null.
  [[nodiscard]] const Section* section(std::string_view name) const;

  [[nodiscard]] Layout layout() const;
  [[nodiscard]] std::string build_id() const;  // In hex. Empty if there is none.

  // Up to `size` bytes of any file.
  static std::vector<uint8_t> read(const std::string& path, uint64_t offset, uint64_t size);

 private:
  int descriptor_;
  uint64_t size_ = 0;
  Elf* elf_ = nullptr;
  GElf_Ehdr header_{};
  std::vector<Section> sections_;  // By their index.
};

// The 32 bits at `at`, with their sign extended. 0 if they are not all there.
uint64_t signed_word(std::span<const uint8_t> bytes, uint64_t at);

std::string build_id_text(const void* id, ssize_t size);

}  // namespace iptng::symbols
