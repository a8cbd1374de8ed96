// The traced program's code: loading it, and reading it back.
#pragma once

#include <intel-pt.h>

#include <array>
#include <span>

#include "ptxed/settings.hpp"

namespace iptng::tools::ptxed {

// What is at an instruction's address: the instruction, and perhaps more.
struct Fetched {
  [[nodiscard]] std::span<const uint8_t> bytes() const {
    return {raw.data(), static_cast<size_t>(std::max(status, 0))};
  }

  std::array<uint8_t, pt_max_insn_size> raw;
  int status;  // The number of bytes, or an error.
};

// All code goes through one section cache, so that an isid leads to its bytes.
class Code {
 public:
  Code(const Program& program, const Settings& settings);

  [[nodiscard]] pt_image_section_cache* cache() const { return cache_.get(); }
  [[nodiscard]] pt_image* image() const { return image_.get(); }

  // Loads what the settings name: kcore files into `kernel`, and the rest into image().
  void load(pt_image* kernel);

  // The instruction of `block` at `ip`.
  [[nodiscard]] Fetched fetch(const pt_block& block, uint64_t ip) const;

 private:
  void load_raw(std::string_view text);
  void load_elf(std::string_view text, pt_image* image);
  int map(pt_image* image, const std::string& path, uint64_t offset, uint64_t size,
          uint64_t address);

  const Program& program_;
  const Settings& settings_;
  Owned<pt_image_section_cache, pt_iscache_free> cache_{pt_iscache_alloc(nullptr)};
  Owned<pt_image, pt_image_free> image_{pt_image_alloc(nullptr)};
};

}  // namespace iptng::tools::ptxed
