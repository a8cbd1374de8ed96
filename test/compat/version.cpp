#include <fmt/format.h>
#include <iptng/version.h>

#include "support/catch.hpp"

namespace iptng::test {

TEST_CASE("the library reports its header's release, and apart from that libipt's interface") {
  CHECK(fmt::format("{}.{}.{}", IPTNG_VERSION_MAJOR, IPTNG_VERSION_MINOR, IPTNG_VERSION_PATCH) ==
        iptng_version());
  const pt_version libipt = pt_library_version();
  CHECK(fmt::format("{}.{}.{}", libipt.major, libipt.minor, libipt.patch) == "2.2.0");
}

}  // namespace iptng::test
