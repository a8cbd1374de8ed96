// A made-up execution of any size, in each form that the libraries read.
#pragma once

#include <intel-pt.h>

#include <filesystem>
#include <vector>

namespace iptng::bench {

// In each round, each process runs through each section once. They all have the same sections.
struct Shape {
  size_t processes;
  size_t sections;
  size_t loops;  // In a section. Each is a NOP and a conditional branch.
  size_t rounds;
};

class Subject {
 public:
  explicit Subject(const Shape& shape);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject();

  [[nodiscard]] uint64_t instructions() const {
    return shape_.rounds * shape_.processes * shape_.sections * (2 * shape_.loops + 1);
  }

  [[nodiscard]] pt_config config() const;

  // Adds the sections of each process under its CR3.
  void fill(pt_image* image, pt_image_section_cache* cache) const;

  [[nodiscard]] std::string perf_data() const { return folder_ / "perf.data"; }
  [[nodiscard]] std::string sideband() const { return folder_ / "sideband"; }

 private:
  [[nodiscard]] std::string code() const { return folder_ / "code"; }
  [[nodiscard]] uint64_t section_size() const { return 3 * shape_.loops + 2; }
  [[nodiscard]] uint64_t address_of(size_t section) const {
    return 0x400000 + section * section_size();
  }
  void write_code() const;
  void write_trace();
  void write_records() const;

  Shape shape_;
  std::filesystem::path folder_;
  std::vector<uint8_t> trace_;
};

}  // namespace iptng::bench
