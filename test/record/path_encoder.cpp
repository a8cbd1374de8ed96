#include "record/path_encoder.hpp"

#include <algorithm>

#include "support/catch.hpp"
#include "support/packets.hpp"
#include "support/trace.hpp"

namespace iptng::test {

TEST_CASE("the first sixteen bytes that look like a PSB are one") {
  record::Settings settings;
  settings.psb_period = 1;
  const uint64_t now = record::virtual_clock::start;
  const record::Block jump{.end = x86::decode(hex("ffe0"), ptem_64bit)};
  record::PathEncoder encoder(settings, now);
  encoder.enable(0x1000);
  encoder.leave(jump, 0x8202);  // Its TIP ends in 02 82, and a PSB is due.

  const Bytes& trace = encoder.bytes();
  const auto psbs = sync_points(config_for(trace));
  REQUIRE(psbs.size() == 2);
  const auto found = std::search(trace.begin() + 16, trace.end(), psbs[0], psbs[0] + 16);
  CHECK(found - trace.begin() == psbs[1] - trace.data());
}

}  // namespace iptng::test
