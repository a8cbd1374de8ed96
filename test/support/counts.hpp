// Counts in a form that can be compared and printed, from a counter or from a plain loop over
// pt_insn_next(). Both use only the public interface.
#pragma once

#include <iptng/bulk.h>

#include <array>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace iptng::test {

inline constexpr std::string_view no_difference;

struct Counts {
  using Space = std::array<uint64_t, 2>;

  std::map<std::tuple<Space, uint64_t, uint64_t, uint32_t>, uint64_t> edges;  // From, to, kind.
  // First, last, ninsn, mode.
  std::map<std::tuple<Space, uint64_t, uint64_t, uint64_t, uint32_t>, uint64_t> blocks;
  std::map<Space, uint64_t> instructions;
  std::vector<std::tuple<Space, uint64_t, int>> problems;  // Offset, error.

  bool operator==(const Counts&) const = default;

  // The first few lines that only one of the two has, or `no_difference`.
  [[nodiscard]] std::string difference(const Counts& other) const;
};

[[nodiscard]] Counts tally_instructions(const pt_config& config, pt_image* image);

// Methods throw std::runtime_error if a call fails.
class Counter {
 public:
  explicit Counter(iptng_counter_params params);
  explicit Counter(pt_image* image, uint32_t threads = 1);

  [[nodiscard]] iptng_counter* get() const { return counter_.get(); }

  Counter& add(const pt_config& config, uint64_t begin = 0, uint64_t end = 0);
  Counter& add(const pt_config& config, std::span<const iptng_switch> switches, uint64_t begin = 0,
               uint64_t end = 0);
  Counter& reset();

  // Each part by itself, with a reset before it.
  [[nodiscard]] Counts sum_of_parts(const pt_config& config, uint64_t parts,
                                    std::span<const iptng_switch> switches = {});

  [[nodiscard]] Counts counts() const;
  [[nodiscard]] iptng_totals totals() const;

  template <class Row>
  [[nodiscard]] std::span<const Row> list(int (*call)(iptng_counter*, const Row**, size_t*)) const {
    const Row* rows = nullptr;
    size_t count = 0;
    check(call(get(), &rows, &count));
    return {rows, count};
  }

 private:
  static void check(int status);
  void add_to(Counts& counts) const;

  std::unique_ptr<iptng_counter, decltype(&iptng_counter_free)> counter_;
};

}  // namespace iptng::test
