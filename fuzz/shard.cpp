// Shard files: their frame, their body behind a right checksum, and the reports made from them.
#include "iptng/counts/shard.hpp"

#include <nlohmann/json.hpp>

#include "fuzzer.hpp"
#include "iptng/counts/fingerprint.hpp"
#include "iptng/counts/reports.hpp"
#include "iptng/counts/roll_call.hpp"

namespace iptng::fuzz {
namespace {

namespace counts = tools::counts;

constexpr size_t body_offset = 24;
constexpr size_t checksum_size = 8;

// No mutation would find the size and the checksum.
Bytes framed(const Bytes& body) {
  Bytes file = bytes_of(counts::encode({}));
  file.resize(body_offset - sizeof(uint64_t));
  const auto append = [&](const Bytes& more) { file.insert(file.end(), more.begin(), more.end()); };
  append(bytes_of(uint64_t{body.size()}));
  append(body);
  append(bytes_of(counts::Fingerprint().add(file).value()));
  return file;
}

std::optional<counts::Shard> decode(std::span<const uint8_t> file) {
  try {
    return counts::decode_shard(file);
  } catch (const tools::Failure& failure) {
    require(*failure.what() != '\0', "a failure has a message");
    return std::nullopt;
  }
}

// Every binary is taken to be one real program, so that no input leads to another file.
counts::Counts in_our_program(const counts::Counts& sum) {
  static const std::string content = counts::identify_file(IPTNG_PROGRAM);
  counts::Counts ours;
  for (auto [id, binary] : sum.binaries) {
    binary.name = binary.path = IPTNG_PROGRAM;
    ours.binaries.try_emplace({id.file_name, id.content.empty() ? "" : content}, binary);
  }
  return ours;
}

void report(const counts::Counts& sum, uint8_t choice) {
  const tools::InputSettings input;
  const counts::Counts ours = in_our_program(sum);
  const counts::FoundCode code(ours, input);
  require(code.complaints().empty(), "the program is found");

  counts::ReportSettings settings;
  settings.all_sources = true;
  settings.format = counts::ReportSettings::Format::json;
  settings.by = static_cast<counts::ReportSettings::Grouping>(choice % 4 % 3);
  if (choice % 4 != 3) {
    require(nlohmann::json::accept(profile_report(code, settings)), "a profile is valid JSON");
  } else {
    const std::string text = lcov_report(code, settings).text;
    require(text.empty() || text.ends_with("end_of_record\n"), "lcov's records are whole");
  }
}

}  // namespace

std::vector<Bytes> seeds() {
  counts::Shard shard{{"perf.data", false, 1, 2, {1, 2}}, {}};
  shard.counts.errors[{iptng_error_no_code, "libc.so.6"}] = {3, 0x7000};
  shard.counts.damage.insert("perf.data is cut short");
  counts::BinaryCounts& binary = shard.counts.binaries[{"program", "id"}];

  std::vector<Bytes> seeds;
  for (const auto& function : symbols::Binary({IPTNG_PROGRAM}).functions()) {
    const uint64_t entry = function.entry;
    shard.counts.edges[{entry + 4, entry}] = binary.jumps[{entry + 4, entry}] = 5;
    binary.blocks[{entry, 3, ptem_64bit}] = 6;
    binary.blocks[{entry, 20, ptem_64bit}] = binary.calls[entry] = 1;
    const Bytes file = bytes_of(counts::encode(shard));
    const Bytes body(file.begin() + body_offset, file.end() - checksum_size);
    seeds.push_back(join({{static_cast<uint8_t>(seeds.size())}, body, body}));
    seeds.push_back(join({{0}, file}));
  }
  return seeds;
}

void check(Input input) {
  const auto choice = input.value<uint8_t>();
  counts::RollCall roll_call;
  counts::Counts sum;
  while (!input.empty()) {
    const Bytes part = input.part();
    const auto shard = decode(as_text(part).starts_with("IPT") ? part : framed(part));
    if (!shard) continue;

    Bytes file = bytes_of(counts::encode(*shard));
    const auto again = decode(file);
    require(again && bytes_of(counts::encode(*again)) == file, "a shard survives being stored");
    file[choice * file.size() / 256] ^= 0x10;
    require(!decode(file), "a flipped bit is noticed");

    roll_call.add("file", shard->origin);
    sum.add(shard->counts);
  }
  for (const std::string& line : roll_call.complaints()) {
    require(line.starts_with("file is ") || line.ends_with(" missing"),
            "a complaint has a subject");
  }
  report(sum, choice);
}

}  // namespace iptng::fuzz
