// Every allocation of libipt-sb fails in turn.
#include "shortage.hpp"
#include "sideband/client.hpp"

namespace iptng::test {

TEST_CASE("a sideband session reports each failed allocation") {
  Scratch scratch;
  const std::string code = scratch.write("a file of code with a long name", hex("90 c3"));
  PerfRecords records;
  records.start(0xa).at(1).mmap(0xa, 0x1000, 2, 0, code).at(2).fork(0xb, 0xa, 0xb).at(3);
  records.exec(0xb).at(4).mmap(0xb, 0x2000, 2, 0, code).at(5).switch_in().at(6, 0xb);
  const std::string path = scratch.write("records", records.bytes());
  pt_sb_pevent_config config{};
  config.size = sizeof config;
  config.filename = path.c_str();
  config.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  config.time_mult = 1;
  config.kernel_start = kernel_ip;
  config.primary = 1;
  config.sysroot = "/././././././././././.";

  const size_t faults = Shortage::inject("0 true", [&](Shortage& shortage) {
    pt_image_section_cache* const cache = pt_iscache_alloc(nullptr);
    pt_sb_session* const session = shortage.retry([&] { return pt_sb_alloc(cache); });
    int reported = 0;
    pt_sb_notify_error(
        session,
        [](int code_, const char*, uint64_t, void* worst) {
          if (code_ != pt_sb_error_code{} && *static_cast<int*>(worst) == 0)
            *static_cast<int*>(worst) = code_;
          return 0;
        },
        &reported);
    pt_sb_context* context = nullptr;
    int status = shortage.retry([&] { return pt_sb_get_context_by_pid(&context, session, 0xc); });
    status +=
        shortage.retry([&] { return pt_sb_ctx_mmap(session, context, code.c_str(), 0, 2, 0); });
    status += shortage.retry([&] { return pt_sb_alloc_pevent_decoder(session, &config); });
    status += shortage.retry([&] { return pt_sb_init_decoders(session); });

    pt_image* image = nullptr;
    const pt_event event = event_at(100);
    const int applied = shortage.once(
        [&] { return pt_sb_event(session, &image, &event, sizeof event, nullptr, 0); });
    const bool told = shortage.has_struck() && (applied == -pte_nomem || reported == -pte_nomem);
    const bool mapped = image != nullptr && pt_image_remove_by_asid(image, nullptr) == 1;
    shortage.once([&] { pt_sb_free(session); });
    pt_iscache_free(cache);
    return fmt::format("{} {}", status, told || (mapped && applied == 0 && reported == 0));
  });
  CHECK(faults > 50);
}

}  // namespace iptng::test
