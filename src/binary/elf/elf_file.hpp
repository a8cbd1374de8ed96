// The one reader of ELF files: their headers, segments, sections and build ids.
//
// Paths come from recordings, so they may name anything, and a file may be damaged in any way.
// Only regular files are opened, because opening a device or a pipe can block or have effects.
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace iptng::elf {

// A part of a file that is meant to be loaded: a PT_LOAD entry.
struct LoadSegment {
  uint64_t address;  // At link time.
  uint64_t offset;
  uint64_t file_size;
  uint64_t memory_size;
  bool is_code;
};

// Converts between offsets in a file and link-time addresses.
class Layout {
 public:
  Layout() = default;
  Layout(std::vector<LoadSegment> parts, uint64_t entry)
      : parts_(std::move(parts)), entry_(entry) {}

  [[nodiscard]] std::optional<uint64_t> address_of(uint64_t offset) const;
  [[nodiscard]] std::optional<uint64_t> offset_of(uint64_t address) const;
  [[nodiscard]] std::optional<uint64_t> offset_of_code(uint64_t address) const;
  [[nodiscard]] std::optional<uint64_t> entry_point() const { return offset_of_code(entry_); }

 private:
  std::vector<LoadSegment> parts_;
  uint64_t entry_ = 0;
};

// A regular file, read through libelf. One that is missing or not ELF has no sections or segments.
class ElfFile {
 public:
  // Touching a mapped file that has since been cut short raises SIGBUS, so reading is the default.
  enum class Access { read, map };

  struct Section {
    std::string_view name;
    GElf_Shdr header;
    Elf_Scn* handle;

    // Empty if it cannot be read.
    [[nodiscard]] std::span<const uint8_t> bytes() const;
  };

  explicit ElfFile(const std::string& path, Access access = Access::read);
  explicit ElfFile(std::vector<uint8_t> image);  // A file that is in memory.
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  // Gives up the descriptor. What has been read stays available.
  void stop_reading();

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] bool is_elf() const { return header_.e_ident[EI_CLASS] != ELFCLASSNONE; }

  // Why segments() is not the whole table, as a phrase for a message. Empty if it is.
  [[nodiscard]] std::string defect() const;

  [[nodiscard]] Elf* handle() const { return elf_; }
  [[nodiscard]] const struct stat& status() const { return status_; }
  [[nodiscard]] uint64_t size() const { return static_cast<uint64_t>(status_.st_size); }
  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  [[nodiscard]] std::span<const Section> sections() const { return sections_; }

  // The first such section that has contents, or null.
  [[nodiscard]] const Section* section(std::string_view name) const;

  // In the order of the table.
  [[nodiscard]] std::vector<LoadSegment> segments() const;
  [[nodiscard]] Layout layout() const;

  // Each is empty if there is none. The bytes last as long as this object.
  [[nodiscard]] std::span<const uint8_t> note(std::string_view owner, uint32_t type) const;
  [[nodiscard]] std::span<const uint8_t> raw_build_id() const {
    return note(ELF_NOTE_GNU, NT_GNU_BUILD_ID);
  }
  [[nodiscard]] std::string build_id() const;  // In hex.

  // The whole file, for as long as this object lasts. Empty if it cannot be read.
  [[nodiscard]] std::span<const uint8_t> bytes() const;

 private:
  void read_headers();
  [[nodiscard]] std::vector<GElf_Phdr> program_headers(uint32_t type) const;

  std::vector<uint8_t> image_;
  struct stat status_ {};
  int descriptor_;
  Elf* elf_ = nullptr;
  int open_error_ = 0;  // libelf's, if it has refused the file.
  GElf_Ehdr header_{};
  std::vector<Section> sections_;  // By their index.
};

// The kind of machine that an ELF file is for.
struct Target {
  bool is_64_bit;    // The file's class.
  uint16_t machine;  // An EM_* value.
};

// Needs only the first 20 bytes to be sound. Nothing if `path` is no ELF file.
std::optional<Target> read_target(const std::string& path);

// Up to `size` bytes of any regular file.
std::vector<uint8_t> read_bytes(const std::string& path, uint64_t offset, uint64_t size);

}  // namespace iptng::elf
