// A trace that comes without perf.data, and the code that the user lists for it.
#pragma once

#include "common/trace.hpp"
#include "iptng/input.hpp"

namespace iptng::tools {

class RawTrace {
 public:
  struct Section {
    std::string path;
    uint64_t offset = 0;
    uint64_t size = 0;  // Cut to the end of the file.
    uint64_t address = 0;
    int isid = 0;
  };

  // Fails if the trace, a list or a file in a list cannot be read.
  RawTrace(const Program& program, const InputSettings& input);

  [[nodiscard]] std::span<const uint8_t> bytes() const { return trace_.bytes(); }
  void release_pages() const { trace_.release_pages(); }

  // With the trace, the errata and the timing parameters.
  [[nodiscard]] const pt_config& config() const { return config_; }
  [[nodiscard]] pt_image* image() const { return image_.get(); }

  // In the order of the lists. Where two overlap, the later one counts.
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

  // The section that shows at `address`, or null.
  [[nodiscard]] const Section* section_at(uint64_t address) const;

  // Whether the first PSB+ has a TSC packet.
  [[nodiscard]] bool has_time() const;

 private:
  void add_sections(const std::string& list);
  void add_section(Section section);

  Trace trace_;
  pt_config config_;
  Owned<pt_image_section_cache, pt_iscache_free> cache_{pt_iscache_alloc(nullptr)};
  Owned<pt_image, pt_image_free> image_{pt_image_alloc(nullptr)};
  std::vector<Section> sections_;
};

}  // namespace iptng::tools
