// Files that releases have written still open, and say the same. README.md lists them.
#include "tools/tool.hpp"

namespace iptng::test {
namespace {

class Stored : public Tool {
 public:
  Stored() {
    std::filesystem::create_directories(path("root/tmp/stored"));
    copy("tiny", "root/tmp/stored/tiny");
  }

  void copy(const std::string& name, const std::string& to) {
    write(to, read_file(IPTNG_STORED_DIR "/" + name));
  }

  const std::string edges = R"(
400149 40015b 3
400150 400149 2
400150 400152 1
40015c 40014e 3
)";
  const std::string profile = R"(
instructions    share  calls  function
          13   68.42%      1  _start (tiny)
           6   31.58%      3  step (tiny)
          19  100.00%      4  total
)";
};

TEST_CASE_METHOD(Stored, "a shard of each version is merged") {
  const int version = GENERATE(1, 2);
  copy("version-" + std::to_string(version) + ".shard", "shard");
  REQUIRE(read_file(path("shard")).at(8) == version);
  CHECK(output("iptng merge --strict shard") == edges);
  CHECK(output("iptng merge --symfs root --format table shard") == profile);
}

TEST_CASE_METHOD(Stored, "a run is known again in a shard of any version") {
  copy(GENERATE("version-1.shard", "version-2.shard"), "old");
  copy("perf.data", "perf.data");
  CHECK(output("iptng coverage --symfs root --shard 1/1 -o new") == "\n");
  CHECK(complaint("iptng merge old new").starts_with("new is repeated: "));
}

TEST_CASE_METHOD(Stored, "an archive of version 1 is decoded with its binary") {
  copy("version-1.tar.zst", "archive");
  CHECK(output("iptng profile --strict -i archive") == profile);
  CHECK(output("iptng info -i archive").find("tiny (from the archive)") != std::string::npos);
}

TEST_CASE_METHOD(Stored, "a stored recording is decoded") {
  copy("perf.data", "perf.data");
  CHECK(output("iptng script --symfs root --itrace=cre --ns -F comm,tid,time,ip,sym,addr") == R"(
            tiny  1994     1.000000500:                 0 [unknown] =>           400144 _start
            tiny  1994     1.000000500:            400149 _start =>           40015b step
            tiny  1994     1.000000500:            40015c step =>           40014e _start
            tiny  1994     1.000000500:            400149 _start =>           40015b step
            tiny  1994     1.000000500:            40015c step =>           40014e _start
            tiny  1994     1.000000500:            400149 _start =>           40015b step
            tiny  1994     1.000000500:            40015c step =>           40014e _start
            tiny  1994     1.000000500:            400159 _start =>                0 [unknown]
)");
  CHECK(output("iptng export --symfs root --format folded") ==
        "\ntiny;_start;step 6\ntiny;_start 13\n");
  CHECK(output("iptng coverage --symfs root") == edges);
  CHECK(output("iptng profile --symfs root") == profile);
}

}  // namespace
}  // namespace iptng::test
