#include "recording/mappings.hpp"

#include <random>

#include "support/catch.hpp"

namespace iptng::test {

TEST_CASE("every earlier state of an address space stays as it was") {
  using recording::Tree;
  constexpr uint64_t size = 200;
  constexpr uint64_t unmapped = 0;
  using Offsets = std::array<uint64_t, size>;  // By address.

  const iptng_perf_binary binary{};
  std::mt19937 random(1);
  recording::Mappings mappings;
  std::vector<std::pair<Tree, Offsets>> states(1);
  for (uint64_t change = 1; change <= 300; ++change) {
    auto [tree, offsets] = states[random() % 4 != 0 ? states.size() - 1 : random() % states.size()];
    const uint64_t start = random() % size;
    const uint64_t end = std::min<uint64_t>(start + 1 + random() % 20, size);
    const bool unmaps = random() % 5 == 0;
    for (uint64_t address = start; address < end; ++address) {
      offsets[address] = unmaps ? unmapped : 1000 * change + (address - start);
    }
    states.emplace_back(
        mappings.place(tree, {start, end, 1000 * change, unmaps ? nullptr : &binary}), offsets);
  }

  for (const auto& [tree, offsets] : states) {
    Offsets found{};
    Offsets listed{};
    for (uint64_t address = 0; address < size; ++address) {
      const recording::Mapping* const mapping = mappings.find(tree, address);
      found[address] = mapping != nullptr ? mapping->offset + (address - mapping->start) : unmapped;
    }
    for (const auto& [start, end, offset, its_binary] : mappings.all(tree)) {
      std::iota(listed.begin() + start, listed.begin() + end, offset);
    }
    REQUIRE(found == offsets);
    REQUIRE(listed == offsets);
  }
}

}  // namespace iptng::test
