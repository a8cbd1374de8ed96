#include <fmt/format.h>

#include <memory>

#include "support/catch.hpp"
#include "support/starts.hpp"
#include "support/text.hpp"
#include "support/trace.hpp"

namespace iptng::test {
namespace {

using Queries = std::unique_ptr<pt_query_decoder, decltype(&pt_qry_free_decoder)>;

Queries decoder_for(const Trace& trace) {
  const pt_config config = trace.config();
  return {pt_qry_alloc_decoder(&config), pt_qry_free_decoder};
}

// Asks, for each letter, for a (c)onditional branch, an (i)ndirect one, an (e)vent or the (t)ime.
// A plus marks pts_event_pending, and a full stop pts_eos.
std::string answers(const Trace& trace, std::string_view questions) {
  const Queries decoder = decoder_for(trace);
  pt_event event;
  REQUIRE(pt_qry_sync_forward(decoder.get(), nullptr) == pts_event_pending);
  REQUIRE(pt_qry_event(decoder.get(), &event, sizeof event) >= 0);
  std::string text;
  for (const char question : questions) {
    int taken = 0;
    uint64_t number = 0;
    int status = 0;
    if (question == 'c') status = pt_qry_cond_branch(decoder.get(), &taken);
    if (question == 'i') status = pt_qry_indirect_branch(decoder.get(), &number);
    if (question == 'e') status = pt_qry_event(decoder.get(), &event, sizeof event);
    if (question == 't') status = pt_qry_time(decoder.get(), &number, nullptr, nullptr);
    if (status < 0) {
      append(text, error_text(status));
      continue;
    }
    append(text,
           question == 'e' ? text_of(event) : fmt::format("{:x}", number + (taken != 0 ? 1 : 0)));
    if ((status & pts_ip_suppressed) != 0) text.back() = '-';
    if ((status & pts_event_pending) != 0) text += '+';
    if ((status & pts_eos) != 0) text += '.';
  }
  return text;
}

}  // namespace

TEST_CASE("a deferred TIP is found behind the outcomes of later branches") {
  CHECK(answers(on().tnt("tn").tip(0xa), "cicc") == "1 a 0. !eos");
  CHECK(answers(on().tnt("tn").tip(0xa).tip({}), "iicc") == "a - 1 0.");
  CHECK(answers(on().tnt("n").tnt("t").tip(0xa), "iicc") == "!bad_query a 0 1.");
  CHECK(answers(on().tip(0xa).tnt("t"), "cic") == "!bad_query a 1.");
}

TEST_CASE("no query skips an event or an error") {
  CHECK(answers(on().tnt("t").fup(0xa).tip(0xb), "iecce") ==
        "!bad_query !bad_query 1+ !bad_query async_branch(a,b).");
  CHECK(answers(on().mode().tip(0xa), "ie") == "a+ exec_mode(a).");
  CHECK(answers(on().tnt("t").raw("05"), "cec") == "1+ !bad_opc !bad_opc");
}

TEST_CASE("at most 64 outcomes are kept") {
  const std::string first = "t" + std::string(46, 'n');
  CHECK(answers(on().tnt(first).tnt(std::string(17, 'n')).tip(0xa), "iic") == "!bad_query a 1");
  CHECK(answers(on().tnt(first).tnt(std::string(18, 'n')).tip(0xa), "iici") ==
        "!bad_query !overflow 1 a");
}

TEST_CASE("the time is that of the last answer") {
  CHECK(answers(on().tsc(2).tnt("tn").tsc(3).tip(0xb).tnt("t").tsc(4).pgd().tsc(5),
                "tctitcctetct") == "!no_time 1 2 b 3 0 1+ 3 disabled(-). 4 !eos 5");
}

TEST_CASE("a sync gives the start address if tracing is on") {
  const auto start = [](const Trace& trace) {
    uint64_t ip = 0;
    const int status = pt_qry_sync_forward(decoder_for(trace).get(), &ip);
    return status < 0 ? error_text(status) : fmt::format("{} {:x}", status, ip);
  };
  CHECK(start(Trace{}.header(0xa)) == "1 a");
  CHECK(start(Trace{}.header({}).pge(0xa)) == "3 0");
  CHECK(start(Trace{}.header({}).header(0xa)) == "1 a");
  CHECK(start(Trace{}.header({}).tnt("t")) == "!bad_context");
}

TEST_CASE("syncing backward gets past a header without events") {
  const Trace trace = Trace{}.header(0xa).psb().ovf().fup(0xb).tnt("t");
  const Queries decoder = decoder_for(trace);
  uint64_t ip = 0;
  CHECK(pt_qry_sync_backward(decoder.get(), &ip) == 0);
  CHECK(ip == 0);
  CHECK(pt_qry_sync_backward(decoder.get(), &ip) == 0);
  CHECK(ip == 0xa);
  CHECK(pt_qry_sync_backward(decoder.get(), &ip) == -pte_eos);
}

}  // namespace iptng::test
