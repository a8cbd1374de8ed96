// Shard files: their frame, their body behind a right checksum, and the reports made from them.
#include "analysis/counts/shard.hpp"

#include <nlohmann/json.hpp>

#include "analysis/counts/fingerprint.hpp"
#include "analysis/counts/reports.hpp"
#include "analysis/counts/shard_check.hpp"
#include "analysis/profiles/compiler_formats.hpp"
#include "fuzzer.hpp"

namespace iptng::fuzz {
namespace {

namespace counts = analysis::counts;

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
  } catch (const Failure& failure) {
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
  const counts::Counts ours = in_our_program(sum);
  const counts::FoundCode code(ours, {});
  require(code.complaints().empty(), "the program is found");

  if (choice % 8 < 4) {
    require(nlohmann::json::accept(profile_json(code, static_cast<counts::Grouping>(choice % 8))),
            "a profile is valid JSON");
  } else if (choice % 8 < 7) {
    namespace profiles = analysis::profiles;
    constexpr std::array writers = {profiles::llvm_profile, profiles::gcc_profile,
                                    profiles::bolt_profile};
    code.for_each([&](counts::Code& each) {
      try {
        writers[choice % 8 - 4](each);
      } catch (const Failure& failure) {
        require(std::string_view(failure.what()).starts_with(IPTNG_PROGRAM),
                "a refusal names the binary");
      }
    });
  } else {
    const std::string text = lcov_report(code, true).text;
    require(text.empty() || text.ends_with("end_of_record\n"), "lcov's records are whole");
  }
}

}  // namespace

std::vector<Bytes> seeds() {
  counts::Shard shard{{"perf.data", false, 1, 2, {1, 2}}, {}};
  shard.counts.errors.causes[{iptng_error_no_code, "libc.so.6"}] = {3, 0x7000};
  shard.counts.errors.damage.insert("perf.data is cut short");
  counts::BinaryCounts& binary = shard.counts.binaries[{"program", "id"}];

  std::vector<Bytes> seeds;
  symbols::Binary program({IPTNG_PROGRAM});
  for (const auto* const function : program.functions()) {
    const uint64_t entry = function->entry;
    const counts::Tally<counts::Edge> loop({{{entry + 4, entry}, 5}});
    shard.counts.edges.add(loop);
    binary.jumps.add(loop);
    binary.blocks.add(
        counts::Tally<counts::Block>({{{entry, 3, ptem_64bit}, 6}, {{entry, 20, ptem_64bit}, 1}}));
    binary.calls.add(counts::Tally<uint64_t>({{entry, 1}}));
    const Bytes file = bytes_of(counts::encode(shard));
    const Bytes body(file.begin() + body_offset, file.end() - checksum_size);
    seeds.push_back(join({{static_cast<uint8_t>(seeds.size())}, body, body}));
    seeds.push_back(join({{0}, file}));
  }
  return seeds;
}

void check(Input input) {
  const auto choice = input.value<uint8_t>();
  counts::ShardCheck shard_check;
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

    shard_check.add("file", shard->origin);
    sum.add(shard->counts);
  }
  for (const std::string& line : shard_check.complaints()) {
    require(line.starts_with("file is ") || line.ends_with(" missing"),
            "a complaint has a subject");
  }
  report(sum, choice);
}

}  // namespace iptng::fuzz
