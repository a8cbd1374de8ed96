// The client loops that the decoder benchmark times, on any build of libipt.
#pragma once

#include <intel-pt.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A function of the Library that is named `library`.
#define CALL(name) (reinterpret_cast<decltype(&(name))>(library.find(#name)))

namespace iptng::bench {

// A libipt.so.2 that is loaded for good, apart from any other.
class Library {
 public:
  explicit Library(const std::string& path);
  [[nodiscard]] void* find(const char* name) const;
  [[nodiscard]] bool has(const char* name) const;

 private:
  void* handle_;
};

// With the function of its own Library that frees it.
template <class Object>
using Handle = std::unique_ptr<Object, void (*)(Object*)>;

struct Section {
  std::string file;
  uint64_t offset = 0;
  uint64_t address = 0;
  std::span<const uint8_t> bytes;
};

struct Input {
  pt_config config{};
  std::vector<Section> sections;  // Later ones hide earlier ones.
};

// The sections of an input, in a new section cache.
class Sections {
 public:
  Sections(const Library& library, const Input& input);

  void add_to(pt_image* image) const;

 private:
  const Library& library_;
  const Input& input_;
  Handle<pt_image_section_cache> cache_;
};

// What was decoded. Times count only if this is the same for both libraries.
struct Tally {
  uint64_t items = 0;
  uint64_t checksum = 0;
  bool operator==(const Tally&) const = default;
};

// Each makes its own decoder, image and section cache, so it starts cold.
struct Workload {
  std::string_view name;
  bool needs_code;
  Tally (*run)(const Library&, const Input&);
};

std::span<const Workload> workloads();

}  // namespace iptng::bench
