#include "analysis/counts/fingerprint.hpp"

#include <fmt/core.h>
#include <lzma.h>

#include <algorithm>
#include <filesystem>

#include "elf/elf.hpp"
#include "platform/file.hpp"
#include "symbols/binary.hpp"

namespace iptng::analysis::counts {
namespace {

// Every shard takes the fingerprint of the whole input, so its cost must not grow with that.
constexpr uint64_t sample_size = 64 << 10;
constexpr uint64_t max_samples = 1024;

}  // namespace

Fingerprint& Fingerprint::add(std::span<const uint8_t> bytes) {
  value_ = lzma_crc64(bytes.data(), bytes.size(), value_);
  return *this;
}

Fingerprint& Fingerprint::add(uint64_t number) { return add(fmt::format("{:x}", number)); }

Fingerprint& Fingerprint::add(std::string_view text) {
  constexpr uint8_t end = 0;
  return add({reinterpret_cast<const uint8_t*>(text.data()), text.size()}).add({&end, 1});
}

Fingerprint& Fingerprint::add_sampled(uint64_t size, const Read& read) {
  const uint64_t stride = std::max(sample_size, size / max_samples);
  std::vector<uint8_t> sample;
  for (uint64_t offset = 0; offset < size; offset += stride) {
    sample.resize(std::min(sample_size, size - offset));
    read(offset, sample);
    add(sample);
  }
  return add(size);
}

std::string identify_file(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  if (std::string id = symbols::Binary({path}).build_id(); !id.empty()) return id;

  const File file = File::open(path);
  // /proc/kallsyms has no size. Its content changes all the time, but the kernel moves only at
  // boot.
  if (const auto text = file.size() == 0 ? elf::find_listed_symbol(path, "_stext") : std::nullopt) {
    return fmt::format("boot-{:x}", *text);
  }
  const auto read = [&](uint64_t offset, std::span<uint8_t> bytes) { file.read(offset, bytes); };
  return fmt::format("crc-{:016x}", Fingerprint().add_sampled(file.size(), read).value());
}

}  // namespace iptng::analysis::counts
