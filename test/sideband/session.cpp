// Sessions, contexts, and the order in which a client's own decoders are called.
#include <array>
#include <functional>
#include <list>

#include "client.hpp"

namespace iptng::test {
namespace {

// A session whose decoders log each call as Fetch, Apply, Print or Dtor, and their name.
class Stage {
 public:
  struct Decoder {
    Stage* stage;
    char name;
    std::deque<uint64_t> times;
    std::function<int(char call)> result = [](char) { return 0; };
    pt_image** image = nullptr;
    pt_event event{};

    [[nodiscard]] int called(char call) const {
      stage->log_ += fmt::format("{}{}{}", stage->log_.empty() ? "" : " ", call, name);
      return result(call);
    }
  };

  // `adjust` may change the configuration first.
  Decoder& add(
      char name, std::deque<uint64_t> times,
      void (*adjust)(pt_sb_decoder_config&) = [](pt_sb_decoder_config&) {}) {
    Decoder& decoder = decoders_.emplace_back(Decoder{this, name, std::move(times)});
    pt_sb_decoder_config config{sizeof config, fetch, apply, print, dtor, &decoder, 1};
    adjust(config);
    REQUIRE(pt_sb_alloc_decoder(session(), &config) == 0);
    return decoder;
  }

  [[nodiscard]] pt_sb_session* session() const { return session_.get(); }

  // Each returns the calls that it caused.
  std::string init() { return calls(pt_sb_init_decoders(session())); }
  std::string dump(uint64_t tsc) { return calls(pt_sb_dump(session(), stdout, 0, tsc)); }
  std::string event(uint64_t tsc, FILE* stream = nullptr, pt_image** image = nullptr) {
    const pt_event event = event_at(tsc);
    return calls(pt_sb_event(session(), image, &event, sizeof event, stream, 0));
  }
  std::string end() {
    session_.reset();
    return calls(0);
  }

 private:
  std::string calls(int status) {
    CHECK(status == 0);
    return std::exchange(log_, {});
  }

  static int fetch(pt_sb_session* session, uint64_t* tsc, void* priv) {
    auto& self = *static_cast<Decoder*>(priv);
    CHECK(session == self.stage->session());
    const int result = self.called('F');
    if (self.times.empty()) return -pte_eos;
    *tsc = self.times.front();
    self.times.pop_front();
    return result;
  }
  static int apply(pt_sb_session*, pt_image** image, const pt_event* event, void* priv) {
    auto& self = *static_cast<Decoder*>(priv);
    self.image = image;
    self.event = *event;
    return self.called('A');
  }
  static int print(pt_sb_session*, FILE*, uint32_t, void* priv) {
    return static_cast<Decoder*>(priv)->called('P');
  }
  static void dtor(void* priv) { std::ignore = static_cast<Decoder*>(priv)->called('D'); }

  std::string log_;
  std::list<Decoder> decoders_;
  SidebandSession session_{pt_sb_alloc(nullptr), pt_sb_free};
};

auto failing_at(char bad) {
  return [=](char call) { return call == bad ? -pte_bad_file : 0; };
}

pt_sb_context* context_of(pt_sb_session* session, uint32_t pid) {
  pt_sb_context* context = nullptr;
  REQUIRE(pt_sb_get_context_by_pid(&context, session, pid) == 0);
  return context;
}

TEST_CASE("records are merged by time, and a decoder finishes a run of equal times") {
  Stage stage;
  stage.add('a', {5, 5, 9});
  stage.add('b', {5, 5});
  CHECK(stage.event(9).empty());
  CHECK(stage.init() == "Fb Fa");
  CHECK(stage.event(1) == "Aa Ab");
  CHECK(stage.event(5, stdout) == "Pa Aa Fa Pa Aa Fa Pb Ab Fb Pb Ab Fb Aa Ab");
  CHECK(stage.event(9) == "Aa Fa Aa Ab");
}

TEST_CASE("a decoder's records keep their order when its time goes back") {
  Stage stage;
  stage.add('a', {7, 1, 20});
  stage.add('b', {3, 8, 15});
  stage.init();
  CHECK(stage.dump(10) == "Pb Fb Pa Fa Pa Fa Pb Fb");
  CHECK(stage.event(10) == "Ab Aa");
}

TEST_CASE("a decoder without a first record is destroyed at once") {
  Stage stage;
  stage.add('a', {});
  stage.add('b', {1}).result = failing_at('F');
  stage.add('c', {1}, [](pt_sb_decoder_config& config) { config.fetch = nullptr; });
  CHECK(stage.init() == "Dc Fb Db Fa Da");
  CHECK(stage.init().empty());
  CHECK(stage.end().empty());
}

TEST_CASE("a decoder that fails gets nothing more until the session ends") {
  const auto [bad, calls] =
      GENERATE(table<char, const char*>({{'P', "Pa"}, {'A', "Pa Aa"}, {'F', "Pa Aa Fa"}}));
  Stage stage;
  Stage::Decoder& decoder = stage.add('a', {1, 2});
  stage.init();
  decoder.result = failing_at(bad);
  CHECK(stage.event(5, stdout) == calls);
  CHECK(stage.event(6, stdout).empty());
  CHECK(stage.end() == "Da");
}

TEST_CASE("a missing callback fails only when it is needed") {
  Stage stage;
  stage.add('a', {1, 2}, [](pt_sb_decoder_config& config) { config.print = nullptr; });
  stage.add('b', {9}, [](pt_sb_decoder_config& config) {
    config.apply = nullptr;
    config.dtor = nullptr;
  });
  CHECK(stage.init() == "Fb Fa");
  CHECK(stage.event(1) == "Aa Fa Aa");
  CHECK(stage.dump(9).empty());
  CHECK(stage.event(9).empty());
  CHECK(stage.end() == "Da");
}

TEST_CASE("a drained decoder sees events until it fails, unless a dump drained it") {
  Stage stage;
  Stage::Decoder& decoder = stage.add('a', {2});
  stage.add('b', {1});
  stage.init();
  CHECK(stage.dump(1) == "Pb Fb");
  CHECK(stage.event(2) == "Aa Fa Aa");
  CHECK(stage.event(3) == "Aa");
  decoder.result = failing_at('A');
  CHECK(stage.event(4) == "Aa");
  CHECK(stage.event(5).empty());
}

TEST_CASE("freeing a session destroys each decoder once, whatever its state") {
  Stage stage;
  stage.add('x', {9});
  stage.add('x', {1});
  stage.add('x', {9}).result = failing_at('A');
  stage.init();
  stage.event(1);
  stage.add('x', {1});
  CHECK(stage.end() == "Dx Dx Dx Dx");
}

TEST_CASE("a callback may add and start another decoder") {
  Stage stage;
  Stage::Decoder& first = stage.add('a', {5, 20});
  stage.init();
  first.result = [&, added = false](char) mutable {
    if (std::exchange(added, true)) return 0;
    stage.add('b', {1, 30});
    return pt_sb_init_decoders(stage.session());
  };
  CHECK(stage.event(5) == "Aa Fb Fa Ab Fb Aa Ab");
}

TEST_CASE("a callback's exception passes through, and the session can be freed") {
  Stage stage;
  Stage::Decoder& decoder = stage.add('a', {1, 2});
  stage.init();
  decoder.result = [](char call) { return call == 'F' ? throw std::bad_alloc() : 0; };
  CHECK_THROWS_AS(stage.event(1), std::bad_alloc);
  CHECK(stage.end() == "Aa Fa Da");
}

TEST_CASE("only a primary decoder gets the image pointer") {
  Stage stage;
  const Stage::Decoder& primary = stage.add('a', {9});
  const Stage::Decoder& secondary =
      stage.add('b', {9}, [](pt_sb_decoder_config& config) { config.primary = 0; });
  stage.init();
  pt_image* image = nullptr;
  stage.event(1, nullptr, &image);
  CHECK(primary.image == &image);
  CHECK(secondary.image == nullptr);
  CHECK(image == nullptr);
}

TEST_CASE("an event of any size reaches decoders whole") {
  Stage stage;
  const Stage::Decoder& decoder = stage.add('a', {9});
  stage.init();
  const std::array events{event_at(1), event_at(2)};
  const auto pass = [&](size_t size) {
    return pt_sb_event(stage.session(), nullptr, events.data(), size, nullptr, 0);
  };
  CHECK(pass(sizeof events) == 0);
  CHECK(decoder.event.variant.enabled.ip == user_ip);
  CHECK(pass(24) == 0);
  CHECK(decoder.event.tsc == 1);
  CHECK(decoder.event.variant.enabled.ip == 0);
  CHECK(pass(23) == -pte_invalid);
}

TEST_CASE("a context starts with the kernel's sections of that moment") {
  Client client;
  const std::string code = client.files.write("code", hex("90"));
  pt_image* const kernel = pt_sb_kernel_image(client.session());
  CHECK(pt_image_name(kernel) == std::string("kernel"));

  pt_sb_context* const early = context_of(client.session(), 0);
  REQUIRE(pt_image_add_file(kernel, code.c_str(), 0, 1, nullptr, kernel_ip) == 0);
  pt_image* const late = pt_sb_ctx_image(context_of(client.session(), UINT32_MAX));

  CHECK(context_of(client.session(), 0) == early);
  CHECK(insn_at(pt_sb_ctx_image(early), kernel_ip).size == 0);
  CHECK(insn_at(late, kernel_ip).size == 1);
  CHECK(pt_image_name(late) == std::string("pid-ffffffff"));
  CHECK(client.image_of(1) == nullptr);
}

TEST_CASE("a reference keeps a context beyond its removal and its session") {
  SidebandSession session(pt_sb_alloc(nullptr), pt_sb_free);
  pt_sb_context* const removed = context_of(session.get(), 1);
  REQUIRE(pt_sb_ctx_get(removed) == 0);
  CHECK(pt_sb_remove_context(session.get(), removed) == 0);

  pt_sb_context* const successor = context_of(session.get(), 1);
  REQUIRE(pt_sb_ctx_get(successor) == 0);
  CHECK(successor != removed);
  CHECK(pt_sb_remove_context(session.get(), removed) == -pte_nosync);

  session.reset();
  for (pt_sb_context* const context : {removed, successor}) {
    CHECK(pt_image_name(pt_sb_ctx_image(context)) == std::string("pid-1"));
    CHECK(pt_sb_ctx_put(context) == 0);
  }
}

TEST_CASE("a context has at most 65535 references") {
  const Client client;
  pt_sb_context* const context = context_of(client.session(), 1);
  int taken = 0;
  while (taken <= UINT16_MAX && pt_sb_ctx_get(context) == 0) ++taken;
  CHECK(taken == UINT16_MAX - 1);
  CHECK(pt_sb_ctx_get(context) == -pte_overflow);
  while (taken-- > 0) pt_sb_ctx_put(context);
}

TEST_CASE("a mapping goes through the session's cache, if there is one") {
  const std::unique_ptr<pt_image_section_cache, decltype(&pt_iscache_free)> cache(
      pt_iscache_alloc(nullptr), pt_iscache_free);
  Client client(cache.get());
  CHECK(pt_sb_iscache(client.session()) == cache.get());
  pt_sb_session* const session = GENERATE(true, false) ? client.session() : nullptr;
  pt_sb_context* const context = context_of(client.session(), 1);
  const std::string code = client.files.write("code", hex("90 fc"));

  REQUIRE(pt_sb_ctx_mmap(session, context, code.c_str(), 1, 100, user_ip) == 0);
  const pt_insn insn = insn_at(pt_sb_ctx_image(context), user_ip);
  CHECK(insn.raw[0] == 0xfc);
  CHECK((insn.isid > 0) == (session != nullptr));

  CHECK(pt_sb_ctx_mmap(session, context, code.c_str(), 2, 1, 0) == -pte_invalid);
  CHECK(pt_sb_ctx_mmap(session, context, nullptr, 0, 1, 0) == -pte_invalid);
  CHECK(pt_sb_ctx_mmap(session, context, (code + "-not").c_str(), 0, 1, 0) == -pte_bad_file);
}

TEST_CASE("the switch notifier is asked every time, and may refuse") {
  Client client;
  const pt_sb_context* const context = context_of(client.session(), 0xa);
  const auto switch_to = [&] {
    return pt_sb_ctx_switch_to(&client.image, client.session(), context);
  };
  client.answers = {-pte_bad_image, 1};
  CHECK(switch_to() == -pte_bad_image);
  CHECK(client.image == nullptr);
  CHECK(switch_to() == 0);
  CHECK(client.image == pt_sb_ctx_image(context));
  CHECK(switch_to() == 0);
  CHECK(client.heard() == "pid-a, pid-a, pid-a");

  CHECK(pt_sb_notify_switch(client.session(), nullptr, nullptr) != nullptr);
  CHECK(pt_sb_notify_switch(client.session(), nullptr, nullptr) == nullptr);
  CHECK(switch_to() == 0);
  CHECK(client.heard().empty());
}

TEST_CASE("every function refuses NULL") {
  Client client;
  pt_sb_session* const session = client.session();
  pt_sb_context* context = context_of(session, 1);
  const pt_event event = event_at(0);
  const pt_sb_decoder_config config{};
  client.config.filename = "name";

  pt_sb_free(nullptr);
  CHECK(pt_sb_iscache(nullptr) == nullptr);
  CHECK(pt_sb_kernel_image(nullptr) == nullptr);
  CHECK(pt_sb_ctx_image(nullptr) == nullptr);
  CHECK(pt_sb_notify_error(nullptr, nullptr, nullptr) == nullptr);
  CHECK(pt_sb_notify_switch(nullptr, nullptr, nullptr) == nullptr);
  CHECK(std::vector{
            pt_sb_init_decoders(nullptr),
            pt_sb_event(nullptr, nullptr, &event, sizeof event, nullptr, 0),
            pt_sb_event(session, nullptr, nullptr, sizeof event, nullptr, 0),
            pt_sb_dump(nullptr, stdout, 0, 0),
            pt_sb_dump(session, nullptr, 0, 0),
            pt_sb_get_context_by_pid(nullptr, session, 1),
            pt_sb_get_context_by_pid(&context, nullptr, 1),
            pt_sb_find_context_by_pid(nullptr, session, 1),
            pt_sb_find_context_by_pid(&context, nullptr, 1),
            pt_sb_remove_context(nullptr, context),
            pt_sb_remove_context(session, nullptr),
            pt_sb_ctx_get(nullptr),
            pt_sb_ctx_put(nullptr),
            pt_sb_alloc_decoder(nullptr, &config),
            pt_sb_alloc_decoder(session, nullptr),
            pt_sb_alloc_pevent_decoder(nullptr, &client.config),
            pt_sb_alloc_pevent_decoder(session, nullptr),
        } == std::vector(17, -pte_invalid));
  CHECK(std::vector{
            pt_sb_ctx_mmap(session, nullptr, "name", 0, 1, 0),
            pt_sb_ctx_switch_to(nullptr, session, context),
            pt_sb_ctx_switch_to(&client.image, nullptr, context),
            pt_sb_ctx_switch_to(&client.image, session, nullptr),
        } == std::vector(4, -pte_internal));
}

TEST_CASE("any number has a description as a warning") {
  CHECK(pt_sb_errstr(ptse_ok) == std::string("OK"));
  const int unknown = GENERATE(-1, 4);
  CHECK(pt_sb_errstr(static_cast<pt_sb_error_code>(unknown)) == std::string("bad errcode"));
}

}  // namespace
}  // namespace iptng::test
