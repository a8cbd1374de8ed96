#include <algorithm>
#include <filesystem>

#include "iptng/counts/recording.hpp"
#include "iptng/raw_trace.hpp"

namespace iptng::tools::counts {
namespace {

class RawRecording final : public Recording {
 public:
  RawRecording(const Program& program, const InputSettings& input) : trace_(program, input) {
    add_stretch(trace_.bytes().size());
    for (const RawTrace::Section& section : trace_.sections()) {
      const std::string path = std::filesystem::absolute(section.path);
      files_.try_emplace(section.path, File{std::filesystem::path(path).lexically_normal(), path});
    }
  }

  void read(const Stretch&, uint64_t offset, std::span<uint8_t> bytes) const override {
    std::ranges::copy(trace_.bytes().subspan(offset, bytes.size()), bytes.begin());
    release();
  }

  [[nodiscard]] pt_image* image() const override { return trace_.image(); }

  Window load(const Stretch&, uint64_t offset, uint64_t size, uint32_t) override {
    // All address spaces have the same code. Saying that there is one saves the counter a search
    // of all the trace before the window for PIP packets.
    static constexpr iptng_switch only_space{0, pt_asid_no_cr3};
    return {trace_.config(), offset, offset + size, {&only_space, 1}};
  }

  [[nodiscard]] bool is_mapped() const override { return true; }
  void release() const override { trace_.release_pages(); }

  Location locate(uint64_t, uint64_t address) override {
    const RawTrace::Section* const section = trace_.section_at(address);
    if (section == nullptr) return {};
    return {&files_.at(section->path), address - section->address + section->offset};
  }

  void add_losses(Counts&) const override {}

  void describe(Fingerprint&, Fingerprint& setup) override {
    const pt_cpu& cpu = trace_.config().cpu;
    setup.add(cpu.family).add(cpu.model).add(cpu.stepping);

    std::map<std::string_view, std::string> contents;
    for (const auto& [listed, file] : files_) contents[listed] = identify_file(file.path);
    for (const RawTrace::Section& section : trace_.sections()) {
      setup.add(contents[section.path]).add(section.offset).add(section.size).add(section.address);
    }
  }

 private:
  RawTrace trace_;
  std::map<std::string, File> files_;  // By the path in the list.
};

}  // namespace

std::unique_ptr<Recording> open_raw_recording(const Program& program, const InputSettings& input) {
  return std::make_unique<RawRecording>(program, input);
}

}  // namespace iptng::tools::counts
