#include "packet/psb_search.hpp"

#include <algorithm>
#include <random>

#include "support/catch.hpp"
#include "support/packets.hpp"
#include "support/trace.hpp"

namespace iptng::test {
namespace {

// Runs of the pattern and near misses, between stretches of other bytes.
Bytes haystack(std::mt19937& random) {
  Bytes bytes;
  for (auto pieces = random() % 12; pieces != 0; --pieces) {
    const uint8_t filler = hex("00 02 82 ff")[random() % 4];
    bytes.insert(bytes.end(), random() % 3 == 0 ? random() % 300 : random() % 3, filler);
    for (auto pairs = random() % 20; pairs != 0; --pairs) bytes.insert(bytes.end(), {0x02, 0x82});
  }
  bytes.shrink_to_fit();
  return bytes;
}

}  // namespace

TEST_CASE("every scanner finds the first sync point from any offset") {
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    const Bytes bytes = haystack(random);
    const pt_config config = config_for(bytes);
    const std::vector<Position> points = sync_points(config);
    for (Position from = config.begin; from != config.end; ++from) {
      const auto next = std::lower_bound(points.begin(), points.end(), from);
      const void* const expected = next == points.end() ? nullptr : *next;
      for (const WordScanner scan : word_scanners()) {
        REQUIRE(static_cast<const void*>(find_psb_forward(config, from, scan)) == expected);
      }
    }
  }
}

TEST_CASE("searching backward visits each sync point once") {
  std::mt19937 random(4);
  for (int round = 0; round < 2000; ++round) {
    const Bytes bytes = haystack(random);
    const pt_config config = config_for(bytes);
    std::vector<Position> found;
    for (Position at = config.end; (at = find_psb_backward(config, at)) != nullptr;) {
      found.insert(found.begin(), at);
    }
    REQUIRE((found == sync_points(config)));
  }
}

}  // namespace iptng::test
