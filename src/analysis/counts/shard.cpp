#include "analysis/counts/shard.hpp"

#include <algorithm>
#include <concepts>

#include "analysis/counts/fingerprint.hpp"
#include "analysis/text.hpp"

namespace iptng::analysis::counts {
namespace {

// Every version starts with the magic, the version and the size of the body, and ends with the
// checksum. So damage to the version is told from a version that we do not know.
constexpr std::string_view magic = "IPTNGSHD";
constexpr uint64_t version = 2;
constexpr size_t word_size = 8;
constexpr size_t header_size = magic.size() + 2 * word_size;

template <class Record, class Plain>
concept Is = std::same_as<std::remove_const_t<Record>, Plain>;

// The body: the fields of each record in order, for writing and for reading.
auto fields(Is<Shard> auto& of) { return std::tie(of.origin, of.counts); }
auto fields(Is<Origin> auto& of) {
  return std::tie(of.input, of.is_raw, of.trace, of.setup, of.part.number, of.part.total);
}
auto fields(Is<Counts> auto& of) {
  return std::tie(of.edges, of.binaries, of.errors.causes, of.errors.damage);
}
auto fields(Is<Edge> auto& of) { return std::tie(of.from, of.to); }
auto fields(Is<Block> auto& of) { return std::tie(of.first, of.instructions, of.mode); }
auto fields(Is<BinaryId> auto& of) { return std::tie(of.file_name, of.content); }
auto fields(Is<BinaryCounts> auto& of) {
  return std::tie(of.name, of.path, of.is_kernel, of.blocks, of.jumps, of.calls);
}
auto fields(Is<Errors::Cause> auto& of) {
  return std::tie(of.error, of.binary, of.status, of.in_kernel);
}
auto fields(Is<Errors::Occurrences> auto& of) { return std::tie(of.count, of.first_address); }
template <class Key, class Value>
auto fields(const std::pair<Key, Value>& of) {
  return std::tie(of.first, of.second);
}

template <class Value>
concept Number = std::is_scalar_v<Value>;

template <class Number>
constexpr uint64_t largest = UINT64_MAX;
template <>
constexpr uint64_t largest<bool> = 1;
template <>
constexpr uint64_t largest<pt_exec_mode> = ptem_64bit;
template <>
constexpr uint64_t largest<iptng_error> = iptng_error_endless_loop;
template <>
constexpr auto largest<Dso::Status> = static_cast<uint64_t>(Dso::Status::no_file);

template <class Value>
void put(std::string& out, const Value& value) {
  if constexpr (Number<Value>) {
    auto rest = static_cast<uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7) out += static_cast<char>(rest | 0x80);
    out += static_cast<char>(rest);
  } else if constexpr (std::same_as<Value, std::string>) {
    put(out, value.size());
    out += value;
  } else if constexpr (std::ranges::range<Value>) {
    put(out, value.size());
    for (const auto& element : value) put(out, element);
  } else {
    std::apply([&](const auto&... field) { (put(out, field), ...); }, fields(value));
  }
}

// The checksum is right by now, so only a faulty writer gets here.
void require(bool well_formed) {
  if (!well_formed) fail("is damaged: its contents make no sense");
}

std::span<const uint8_t> take(std::span<const uint8_t>& in, uint64_t size) {
  require(size <= in.size());
  const auto front = in.first(size);
  in = in.subspan(size);
  return front;
}

template <class Value>
Value get(std::span<const uint8_t>& in) {
  Value value{};
  if constexpr (Number<Value>) {
    uint64_t number = 0;
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      require(shift < 64);
      byte = take(in, 1)[0];
      number |= uint64_t{byte & 0x7f} << shift;
    }
    require(number <= largest<Value>);
    value = static_cast<Value>(number);
  } else if constexpr (std::same_as<Value, std::string>) {
    const auto text = take(in, get<uint64_t>(in));
    value.assign(text.begin(), text.end());
  } else if constexpr (requires { typename Value::Entry; }) {
    std::vector<typename Value::Entry> entries;
    for (auto left = get<uint64_t>(in); left != 0; --left) {
      entries.push_back({get<typename Value::Entry::first_type>(in), get<uint64_t>(in)});
    }
    value = Value(std::move(entries));
  } else if constexpr (std::ranges::range<Value>) {
    for (auto left = get<uint64_t>(in); left != 0; --left) {
      auto key = get<typename Value::key_type>(in);
      if constexpr (requires { typename Value::mapped_type; }) {
        value.emplace_hint(value.end(), std::move(key), get<typename Value::mapped_type>(in));
      } else {
        value.insert(std::move(key));
      }
    }
  } else {
    std::apply([&]<class... Field>(Field&... field) { ((field = get<Field>(in)), ...); },
               fields(value));
  }
  return value;
}

void put_word(std::string& out, uint64_t word) {
  for (size_t index = 0; index < word_size; ++index) out += static_cast<char>(word >> 8 * index);
}

uint64_t word_at(std::span<const uint8_t> bytes, size_t offset) {
  uint64_t word = 0;
  for (size_t index = word_size; index-- != 0;) word = word << 8 | bytes[offset + index];
  return word;
}

uint64_t checksum(const void* bytes, size_t size) {
  return Fingerprint().add({static_cast<const uint8_t*>(bytes), size}).value();
}

}  // namespace

std::string encode(const Shard& shard) {
  std::string body;
  put(body, shard);
  put(body, shard.counts.errors.trace_size);
  put(body, shard.counts.errors.undecodable_size);
  for (const auto& [id, binary] : shard.counts.binaries) put(body, binary.call_sites);

  std::string file(magic);
  put_word(file, version);
  put_word(file, body.size());
  file += body;
  put_word(file, checksum(file.data(), file.size()));
  return file;
}

Shard decode_shard(std::span<const uint8_t>& bytes) {
  if (bytes.empty()) fail("is empty");
  const size_t start = std::min(bytes.size(), magic.size());
  if (!std::ranges::equal(bytes.first(start), magic.substr(0, start))) {
    fail("is damaged, or is not a shard file");
  }
  constexpr size_t frame_size = header_size + word_size;
  const uint64_t body_size =
      bytes.size() < frame_size ? 0 : word_at(bytes, header_size - word_size);
  if (bytes.size() < frame_size || body_size > bytes.size() - frame_size) {
    fail("is damaged: it is cut short");
  }

  const auto file = take(bytes, frame_size + body_size);
  const size_t checked = header_size + body_size;
  if (word_at(file, checked) != checksum(file.data(), checked)) {
    fail("is damaged: its checksum is wrong");
  }
  const uint64_t found = word_at(file, magic.size());
  if (found == 0 || found > version) {
    fail("has version {} of the shard format, and this iptng reads up to version {}", found,
         version);
  }

  auto body = file.subspan(header_size, body_size);
  auto shard = get<Shard>(body);
  shard.is_version_1 = found == 1;
  if (!shard.is_version_1) {
    shard.counts.errors.trace_size = get<uint64_t>(body);
    shard.counts.errors.undecodable_size = get<uint64_t>(body);
    for (auto& [id, binary] : shard.counts.binaries) binary.call_sites = get<Tally<Edge>>(body);
  }
  require(body.empty() && shard.origin.part.is_valid());
  return shard;
}

}  // namespace iptng::analysis::counts
