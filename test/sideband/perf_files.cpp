// Opening, reading and printing files of perf_event records, whole or damaged.
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <random>

#include "client.hpp"

namespace iptng::test {
namespace {

constexpr uint32_t all_prefixes = ptsbp_filename | ptsbp_file_offset | ptsbp_tsc;

struct Example {
  PerfRecords record;
  std::string compact;
  std::string verbose;  // With '|' before each further line.
};

// Every kind of record, without a trailer.
std::vector<Example> examples() {
  const auto record = [](uint32_t type, uint16_t misc, PerfRecords::Words body) {
    return PerfRecords().record(type, misc, body);
  };
  constexpr uint64_t ab = pair(0xa, 0xb);
  return {
      {record(PERF_RECORD_MMAP, 0, {ab, 1, 2, 3}).name("a b"), "MMAP  a/b, 1, 2, 3, a b",
       "MMAP|pid: a|tid: b|addr: 1|len: 2|pgoff: 3|filename: a b"},
      {record(PERF_RECORD_MMAP2, 0, {ab, 1, 2, 3, pair(4, 5), 6, 7, pair(8, 9)}).name("%s"),
       "MMAP2  a/b, 1, 2, 3, 4, 5, 6, 7, 8, 9, %s",
       "MMAP2|pid: a|tid: b|addr: 1|len: 2|pgoff: 3|maj: 4|min: 5|ino: 6|ino_generation: 7|prot: 8"
       "|flags: 9|filename: %s"},
      {record(PERF_RECORD_LOST, 0, {1, UINT64_MAX}), "LOST  1, ffffffffffffffff",
       "LOST|id: 1|lost: ffffffffffffffff"},
      {record(PERF_RECORD_COMM, 0, {ab}).name("sh"), "COMM  a/b, sh",
       "COMM|pid: a|tid: b|comm: sh"},
      {record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, {ab}).name(""), "COMM.EXEC  a/b, ",
       "COMM.EXEC|pid: a|tid: b|comm: "},
      {record(PERF_RECORD_EXIT, 0, {pair(1, 2), pair(3, 4), 5}), "EXIT  1/3, 2/4, 5",
       "EXIT|pid: 1|ppid: 2|tid: 3|ptid: 4|time: 5"},
      {record(PERF_RECORD_FORK, 0, {pair(1, 2), pair(1, 4), 5}), "FORK  1/1, 2/4, 5",
       "FORK|pid: 1|ppid: 2|tid: 1|ptid: 4|time: 5"},
      {record(PERF_RECORD_THROTTLE, 0, {1, 2, 3}), "THROTTLE  1, 2, 3",
       "THROTTLE|time: 1|id: 2|stream_id: 3"},
      {record(PERF_RECORD_UNTHROTTLE, 0, {1, 2, 3}), "UNTHROTTLE  1, 2, 3",
       "UNTHROTTLE|time: 1|id: 2|stream_id: 3"},
      {record(PERF_RECORD_AUX, 0, {1, 2, 4}), "AUX  1, 2, 4",
       "AUX|aux offset: 1|aux size: 2|flags: 4"},
      {record(PERF_RECORD_AUX, 0, {1, 2, 3}), "AUX.TRUNCATED  1, 2, 3",
       "AUX.TRUNCATED|aux offset: 1|aux size: 2|flags: 3"},
      {record(PERF_RECORD_ITRACE_START, 0, {ab}), "ITRACE_START  a/b",
       "ITRACE_START|pid: a|tid: b"},
      {record(PERF_RECORD_LOST_SAMPLES, 0, {1}), "LOST_SAMPLES  1", "LOST_SAMPLES|lost: 1"},
      {record(PERF_RECORD_SWITCH, 0, {}), "SWITCH.IN", "SWITCH.IN"},
      {record(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, {}), "SWITCH.OUT", "SWITCH.OUT"},
      {record(PERF_RECORD_SWITCH_CPU_WIDE, 0, {ab}), "SWITCH_CPU_WIDE.IN  a/b",
       "SWITCH_CPU_WIDE.IN|prev pid: a|prev tid: b"},
      {record(PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, {ab}),
       "SWITCH_CPU_WIDE.OUT  a/b", "SWITCH_CPU_WIDE.OUT|next pid: a|next tid: b"},
  };
}

// All of them in one file, with trailers. `ends` gets the offset after each.
Bytes example_file(std::vector<size_t>& ends) {
  Bytes file;
  for (Example& example : examples()) {
    const Bytes& bytes = example.record.at(ends.size(), 0xa).bytes();
    file.insert(file.end(), bytes.begin(), bytes.end());
    ends.push_back(file.size());
  }
  return file;
}

std::string lines(std::string_view text) {
  std::string result;
  for (const char c : text) result += c == '|' ? "\n  " : std::string(1, c);
  return result + "\n";
}

std::string printed(const PerfRecords& records, uint32_t flags, uint64_t sample_type = 0) {
  Client client;
  client.config.sample_type = sample_type;
  return client.load(records).dump(flags);
}

size_t count_records(const Client& client) {
  return static_cast<size_t>(std::ranges::count(client.dump(ptsbp_tsc), '\n'));
}

// A pev_sample_config. On little-endian machines, a word serves for its count.
pev_sample_config* as_table(std::vector<uint64_t>& words) {
  return reinterpret_cast<pev_sample_config*>(words.data());
}

TEST_CASE("every record has a compact and a verbose form") {
  for (const auto& [record, compact, verbose] : examples()) {
    CHECK(printed(record, ptsbp_compact) == "PERF_RECORD_" + compact + "  { }\n");
    CHECK(printed(record, ptsbp_verbose) == "PERF_RECORD_" + lines(verbose));
  }
}

TEST_CASE("an unknown record is skipped whole, and has no trailer") {
  const PerfRecords records = PerfRecords().record(0x4f, 0x12, {1, 2, 3}).switch_in().words({5});
  CHECK(printed(records, ptsbp_compact, PERF_SAMPLE_TIME) ==
        "UNKNOWN (4f, 12)  { }\nPERF_RECORD_SWITCH.IN  { 5 }\n");
  CHECK(printed(records, ptsbp_verbose, PERF_SAMPLE_TIME) ==
        lines("UNKNOWN|type: 4f|misc: 12") + lines("PERF_RECORD_SWITCH.IN|time: 5"));
}

TEST_CASE("a trailer prints its cpu before its stream id") {
  const PerfRecords record = PerfRecords().switch_in().words({pair(1, 2), 0x30, 4, 5, 6, 7});
  CHECK(printed(record, ptsbp_compact, UINT64_MAX) ==
        "PERF_RECORD_SWITCH.IN  { 1/2 30 4 cpu-6 5 7 }\n");
  CHECK(
      printed(record, ptsbp_verbose, UINT64_MAX) ==
      lines(
          "PERF_RECORD_SWITCH.IN|pid: 1|tid: 2|time: 30|id: 4|cpu: 6|stream id: 5|identifier: 7"));
}

TEST_CASE("asking for both forms runs them together") {
  const PerfRecords records = PerfRecords().lost().words({3}).switch_in().words({4});
  CHECK(printed(records, ptsbp_compact | ptsbp_verbose, PERF_SAMPLE_TIME) ==
        lines("PERF_RECORD_LOST  1, 2PERF_RECORD_LOST|id: 1|lost: 2  { 3 }|time: 3") +
            lines("PERF_RECORD_SWITCH.IN  { 4 }|time: 4"));
}

TEST_CASE("the prefix has the file, the offset and the timestamp") {
  const auto [flags, expected] = GENERATE(table<uint32_t, const char*>({
      {0, ""},
      {ptsbp_filename, "{0}  \n{0}  \n"},
      {ptsbp_tsc, "\n000000000000001f  \n"},
      {all_prefixes | ptsbp_compact,
       "{0}:0000000000000000  UNKNOWN (9, 0)  {{ }}\n"
       "{0}:0000000000000008  000000000000001f  PERF_RECORD_SWITCH.IN  {{ 0/0 20 }}\n"},
  }));
  Client client;
  client.config.tsc_offset = 1;
  client.load(PerfRecords().record(PERF_RECORD_SAMPLE, 0).switch_in().at(0x20));
  const pt_event event = event_at(0x1f);
  const auto print = [&, flags = flags](FILE* stream) {
    CHECK(pt_sb_event(client.session(), nullptr, &event, sizeof event, stream, flags) == 0);
  };
  CHECK(captured(print) == fmt::format(fmt::runtime(expected), client.files.path("records")));
}

TEST_CASE("a time is converted, and then moved without wrapping") {
  const auto timestamp = [](uint64_t time, int64_t offset, uint16_t shift = 4) {
    Client client;
    client.config.time_zero = 5;
    client.config.time_mult = 3;
    client.config.time_shift = shift;
    client.config.tsc_offset = static_cast<uint64_t>(offset);
    return std::stoull(client.load(PerfRecords().lost().at(time)).dump(ptsbp_tsc), nullptr, 16);
  };
  CHECK(timestamp(0x30, 0) == 0xe5);
  CHECK(timestamp(0x30, 0xe0) == 5);
  CHECK(timestamp(0x30, 0xe6) == 0);
  CHECK(timestamp(0x30, -1) == 0xe6);
  CHECK(timestamp(0, 0) == 0);
  CHECK(timestamp(0, -7) == 7);
  CHECK(timestamp(8, INT64_MIN, 63) == UINT64_MAX);
}

TEST_CASE("a record without a time is due at once, whatever the offset") {
  Client client;
  client.config.sample_type = 0;
  client.config.tsc_offset = UINT64_MAX;
  CHECK(client.load(PerfRecords().lost()).see(0) == "sideband lost@0");
}

TEST_CASE("an unusable clock is reported at the first time that needs it") {
  Client client;
  SECTION("no multiplier") { client.config.time_mult = 0; }
  SECTION("too large a shift") { client.config.time_shift = 64; }
  // The last record is also too long, which is checked later.
  client.load(PerfRecords().start(1).at(0).start(2).at(1).words({0}));
  CHECK(client.see(9) == "pid-1, bad configuration@20");
}

TEST_CASE("a time before the clock's zero warns once that the rest will not come") {
  Client client;
  client.config.time_zero = 100;
  client.load(PerfRecords().start(1).at(0).start(2).at(98).start(3).at(99));
  CHECK(client.see(1000) == "pid-1, sideband lost@20");
  CHECK(count_records(client) == 2);
  CHECK(client.heard().empty());
}

TEST_CASE("a record's identifier can select its sample type") {
  Client client;
  client.config.sample_type = PERF_SAMPLE_ID;
  std::vector<uint64_t> table{3,                                            //
                              7, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU,  //
                              7, PERF_SAMPLE_IDENTIFIER,                    //
                              8, PERF_SAMPLE_ID};
  client.config.sample_config = as_table(table);
  client.load(
      PerfRecords().switch_in().words({9}).switch_in().words({2, 7}).switch_in().words({8}));
  table = std::vector<uint64_t>();
  CHECK(client.dump() == "PERF_RECORD_SWITCH.IN  { 9 }\nPERF_RECORD_SWITCH.IN  { cpu-2 7 }\n");
  CHECK(client.heard() == "bad configuration@28");
}

TEST_CASE("the end of a body is not taken for an identifier") {
  Client client;
  client.config.sample_type = 0;
  std::vector<uint64_t> table{1, 2, PERF_SAMPLE_IDENTIFIER};
  client.config.sample_config = as_table(table);
  CHECK(client.load(PerfRecords().lost()).dump() == "PERF_RECORD_LOST  1, 2  { }\n");
}

TEST_CASE("a configuration may end before its table of sample types") {
  Client client;
  std::vector<uint64_t> table{1, 5, 0};
  client.config.sample_config = as_table(table);
  client.config.size = offsetof(pt_sb_pevent_config, sample_config);
  CHECK(count_records(client.load(PerfRecords().lost().at(5))) == 1);
  --client.config.size;
  CHECK(client.add(client.files.path("records")) == -pte_invalid);
}

TEST_CASE("a range of a file is read during the call, and offsets count from its start") {
  const auto [end, heard] = GENERATE(table<size_t, const char*>({
      {0, "sideband lost@0, pid-2"},
      {1000, "sideband lost@0, pid-2"},
      {0x48, "sideband lost@0"},
  }));
  Client client;
  client.config.begin = 0x20;
  client.config.end = end;
  client.load(PerfRecords().start(1).at(1).lost().at(1).start(2).at(1));
  client.files.write("records", "");
  CHECK(client.see(1) == heard);
}

TEST_CASE("a bad range or path is refused") {
  Client client;
  const std::string file = client.files.write("records", Bytes(8));
  const auto add = [&](size_t begin, size_t end) {
    client.config.begin = begin;
    client.config.end = end;
    return client.add(file);
  };
  CHECK(add(4, 4) == -pte_invalid);
  CHECK(add(4, 3) == -pte_invalid);
  CHECK(add(9, 0) == -pte_invalid);
  CHECK(add(0, size_t{LONG_MAX} + 1) == -pte_invalid);
  CHECK(add(8, 0) == 0);
  CHECK(pt_sb_alloc_pevent_decoder(client.session(), &client.config) == -pte_invalid);

  const std::string too_long(4096, 'x');
  pt_sb_pevent_config& config = client.config;
  for (const char** path :
       {&config.sysroot, &config.vdso_x64, &config.vdso_x32, &config.vdso_ia32}) {
    *path = too_long.c_str();
    CHECK(client.add(file) == -pte_invalid);
    ++*path;
    CHECK(client.add(file) == 0);
  }
}

TEST_CASE("a missing file, a directory and a pipe are bad files, and none of them blocks") {
  Client client;
  const std::string pipe = client.files.path("pipe");
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  CHECK(client.add(client.files.path("missing")) == -pte_bad_file);
  CHECK(client.add(client.files.path("")) == -pte_bad_file);
  CHECK(client.add(pipe) == -pte_bad_file);
  CHECK(client.load(PerfRecords().mmap(1, 0, 1, 0, pipe).at(1)).see(1) == "invalid argument@0");
}

TEST_CASE("a damaged record is reported once, and ends its file and its pending switch") {
  const auto comm = [] { return PerfRecords().record(PERF_RECORD_COMM, 0, {pair(1, 1)}); };
  const auto [damaged, error] = GENERATE_COPY(table<PerfRecords, int>({
      {PerfRecords().lost().at(1).declare_size(7), pte_nosync},
      {PerfRecords().record(0, 0).declare_size(0), pte_nosync},
      {PerfRecords().record(PERF_RECORD_LOST, 0, {1}), pte_nosync},
      {PerfRecords().lost().words({1}), pte_nosync},
      {PerfRecords().lost().at(1).words({1}), pte_nosync},
      {PerfRecords().record(PERF_RECORD_MMAP, 0, {1, 2, 3}), pte_internal},
      {comm(), pte_bad_packet},
      {comm().words({UINT64_MAX, UINT64_MAX}), pte_bad_packet},
      {comm().name("sh").declare_size(19), pte_nosync},
  }));
  Bytes file = PerfRecords().switch_in().at(1, 1).bytes();
  for (const PerfRecords& more : {damaged, PerfRecords().start(2).at(1)}) {
    file.insert(file.end(), more.bytes().begin(), more.bytes().end());
  }
  Client client;
  CHECK(client.load(file).see(1) == fmt::format("{}@18", pt_errstr(pt_errcode(-error))));
  CHECK(client.see(2, kernel_ip).empty());
}

TEST_CASE("a wrong sample type shows when the decoder starts") {
  Client client;
  client.config.sample_type = PERF_SAMPLE_TID;
  CHECK(client.load(PerfRecords().lost().at(1)).heard() == "decoder out of sync@0");
}

TEST_CASE("a record of type 0 ends a file silently") {
  Client client;
  client.load(PerfRecords().start(1).at(1).record(0, 0).start(2).at(1));
  CHECK(client.see(1) == "pid-1");
}

TEST_CASE("a file that is cut anywhere gives its whole records, and warns of a partial one") {
  std::vector<size_t> ends;
  Bytes file = example_file(ends);
  for (Client client; !ends.empty(); file.pop_back()) {
    if (ends.back() > file.size()) ends.pop_back();
    const size_t whole = ends.empty() ? 0 : ends.back();
    REQUIRE(count_records(client.load(file)) == ends.size());
    REQUIRE(client.heard() ==
            (whole == file.size() ? "" : fmt::format("sideband lost@{:x}", whole)));
  }
  Client client;
  CHECK(client.load(Bytes()).see(1).empty());
}

TEST_CASE("a switch survives the cut after it, unless the notifier objects") {
  const auto [answer, heard] = GENERATE(
      table<int, const char*>({{0, "sideband lost@18, pid-1"}, {-pte_eos, "sideband lost@18"}}));
  Client client;
  client.answers = {answer};
  CHECK(client.load(PerfRecords().switch_in().at(1, 1).lost().drop_last(1)).see(1) == heard);
}

TEST_CASE("problems do not stop a session that has no error notifier") {
  Client client;
  CHECK(pt_sb_notify_error(client.session(), nullptr, nullptr) != nullptr);
  CHECK(client.load(PerfRecords().lost().at(1).fork(2, 1, 3).at(1).start(1).at(1)).see(1) ==
        "pid-1");
}

TEST_CASE("random damage spares the records before it, and the rest end safely") {
  std::vector<size_t> ends;
  const Bytes intact = example_file(ends);
  constexpr uint32_t flags = ptsbp_file_offset | ptsbp_tsc | ptsbp_compact;
  const std::string intact_text = Client().load(intact).dump(flags);

  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    CAPTURE(round);
    Bytes file = intact;
    const size_t first = random() % file.size();
    for (size_t at = first; at < file.size(); at += 1 + random() % 200) {
      file[at] = static_cast<uint8_t>(random() >> (random() % 2 != 0 ? 0 : 28));
    }
    Client client;
    const std::string sysroot = client.files.path("");
    client.config.sysroot = sysroot.c_str();
    client.load(file);
    const pt_event event = event_at(UINT64_MAX);
    const std::string text = captured([&](FILE* stream) {
      CHECK(pt_sb_event(client.session(), &client.image, &event, sizeof event, stream, flags) == 0);
    });

    const auto next = std::ranges::upper_bound(ends, first);
    const size_t damaged = next == ends.begin() ? 0 : next[-1];
    const size_t spared = intact_text.find(fmt::format("\n{:016x}", damaged)) + 1;
    REQUIRE(text.substr(0, spared) == intact_text.substr(0, spared));
    REQUIRE(count_records(client) == 0);
  }
}

}  // namespace
}  // namespace iptng::test
