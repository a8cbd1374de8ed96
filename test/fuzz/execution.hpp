// The input of the fuzzers that follow control flow: a processor, code and trace, all arbitrary.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "fuzzer.hpp"
#include "support/simulation.hpp"

namespace iptng::fuzz {

using ImageHandle = std::unique_ptr<pt_image, decltype(&pt_image_free)>;

// How an image gets its code.
enum class Supply : uint8_t { section, callback, stable_callback, pieces };

class Execution {
 public:
  // Takes the first three parts.
  explicit Execution(Input& input);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  // Random programs and paths, each followed by the parts that a fuzzer has for itself.
  static std::vector<Bytes> seeds(const std::function<std::vector<Bytes>(std::mt19937&)>& more);

  // The same bytes at the same addresses, however they are supplied.
  [[nodiscard]] ImageHandle image(Supply supply) const;

  // The input's own choice, which can also leave holes and depend on the address space.
  [[nodiscard]] ImageHandle chosen_image(bool spaces_may_overlap = true) const;

  [[nodiscard]] Supply chosen_supply() const { return static_cast<Supply>(setup_.supply % 4); }
  [[nodiscard]] uint64_t base() const;
  [[nodiscard]] const Bytes& code() const { return code_; }
  [[nodiscard]] const Bytes& trace() const { return trace_; }
  [[nodiscard]] const pt_config& config() const { return config_; }

  // Its context is an Execution.
  static int read_code(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context);

 private:
  // Up to 255 bytes of the code, perhaps at another address than their own.
  struct Overlay {
    uint8_t offset;
    uint8_t size;
    int8_t shift;
    uint8_t space;
  };

  struct Setup {
    uint16_t errata;
    uint8_t nom_freq;
    uint8_t mtc_freq;
    uint8_t crystal_eax;
    uint8_t crystal_ebx;
    uint8_t filter;
    uint8_t filter_end;
    uint8_t base;
    uint8_t supply;
    uint8_t piece_size;
    uint8_t only_overlays;
    std::array<Overlay, 4> overlays;
  };

  void add(pt_image* image, size_t offset, size_t size, int shift = 0,
           const pt_asid* asid = nullptr) const;

  Setup setup_;
  Bytes code_;
  Bytes trace_;
  pt_config config_;
};

}  // namespace iptng::fuzz
