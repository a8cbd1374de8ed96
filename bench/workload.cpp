#include "workload.hpp"

#include <dlfcn.h>
#include <iptng/bulk.h>
#include <iptng/image.h>

#include <algorithm>
#include <array>

#include "common/program.hpp"

namespace iptng::bench {

Library::Library(const std::string& path)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_DEEPBIND)) {
  if (handle_ == nullptr) tools::fail("{}", dlerror());
}

void* Library::find(const char* name) const {
  void* const function = dlsym(handle_, name);
  if (function == nullptr) tools::fail("{}", dlerror());
  return function;
}

bool Library::has(const char* name) const { return dlsym(handle_, name) != nullptr; }

Sections::Sections(const Library& library, const Input& input)
    : library_(library),
      input_(input),
      cache_(CALL(pt_iscache_alloc)(nullptr), CALL(pt_iscache_free)) {}

void Sections::add_to(pt_image* image) const {
  const Library& library = library_;
  const auto add_file = CALL(pt_iscache_add_file);
  const auto add_cached = CALL(pt_image_add_cached);
  for (const auto& [file, offset, address, bytes] : input_.sections) {
    int status = add_file(cache_.get(), file.c_str(), offset, bytes.size(), address);
    if (status >= 0) status = add_cached(image, cache_.get(), status, nullptr);
    if (status < 0) tools::fail("{}: {}", file, pt_errstr(pt_errcode(status)));
  }
}

namespace {

void add(Tally& tally, uint64_t value) {
  ++tally.items;
  tally.checksum = 3 * tally.checksum + value;
}

void add(Tally& tally, const pt_insn& insn) { add(tally, insn.ip + insn.iclass); }

// Where blocks end differs between the libraries, so only their instructions count.
void add(Tally& tally, const pt_block& block) { tally.items += block.ninsn; }

std::vector<uint64_t> psb_offsets(const Library& library, const Input& input) {
  const auto sync = CALL(pt_pkt_sync_forward);
  const auto get_offset = CALL(pt_pkt_get_sync_offset);
  auto* const decoder = CALL(pt_pkt_alloc_decoder)(&input.config);
  std::vector<uint64_t> offsets;
  while (sync(decoder) >= 0) get_offset(decoder, &offsets.emplace_back());
  CALL(pt_pkt_free_decoder)(decoder);
  return offsets;
}

Tally sync_points(const Library& library, const Input& input) {
  Tally tally;
  for (const uint64_t offset : psb_offsets(library, input)) add(tally, offset);
  return tally;
}

Tally packets(const Library& library, const Input& input) {
  const auto sync = CALL(pt_pkt_sync_forward);
  const auto next = CALL(pt_pkt_next);
  auto* const decoder = CALL(pt_pkt_alloc_decoder)(&input.config);
  Tally tally;
  pt_packet packet;
  while (sync(decoder) >= 0) {
    while (next(decoder, &packet, sizeof packet) >= 0) add(tally, packet.type);
  }
  CALL(pt_pkt_free_decoder)(decoder);
  return tally;
}

// With no code to follow, this asks for a conditional branch, and for an indirect one if refused.
Tally queries(const Library& library, const Input& input) {
  const auto sync = CALL(pt_qry_sync_forward);
  const auto fetch = CALL(pt_qry_event);
  const auto conditional = CALL(pt_qry_cond_branch);
  const auto indirect = CALL(pt_qry_indirect_branch);
  auto* const decoder = CALL(pt_qry_alloc_decoder)(&input.config);
  Tally tally;
  uint64_t ip = 0;
  int taken = 0;
  pt_event event;
  for (int status = 0; (status = sync(decoder, &ip)) >= 0;) {
    while (status >= 0) {
      if ((status & pts_event_pending) != 0) {
        status = fetch(decoder, &event, sizeof event);
      } else if ((status = conditional(decoder, &taken)) >= 0) {
        add(tally, static_cast<uint64_t>(taken));
      } else if (status == -pte_bad_query && (status = indirect(decoder, &ip)) >= 0) {
        add(tally, ip);
      }
    }
  }
  CALL(pt_qry_free_decoder)(decoder);
  return tally;
}

int read_code(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
  const std::vector<Section>& sections = static_cast<const Input*>(context)->sections;
  for (size_t i = sections.size(); i-- != 0;) {
    const Section& section = sections[i];
    if (ip - section.address >= section.bytes.size()) continue;
    const auto rest = section.bytes.subspan(ip - section.address);
    size = std::min(size, rest.size());
    std::copy_n(rest.begin(), size, buffer);
    return static_cast<int>(size);
  }
  return -pte_nomap;
}

// The instruction or the block decoder.
template <class Decoder, class Item>
struct Flow {
  Decoder* (*allocate)(const pt_config*);
  void (*release)(Decoder*);
  pt_image* (*image)(Decoder*);
  int (*sync)(Decoder*);
  int (*fetch)(Decoder*, pt_event*, size_t);
  int (*next)(Decoder*, Item*, size_t);

  template <class Fill, class AfterItem>
  void decode(const pt_config& config, Tally& total, Fill fill, AfterItem after_item) const {
    Decoder* const decoder = allocate(&config);
    fill(image(decoder));
    Tally tally = total;
    Item item;
    pt_event event;
    for (int status = 0; (status = sync(decoder)) >= 0;) {
      while (status >= 0 && (status & (pts_event_pending | pts_eos)) != pts_eos) {
        if ((status & pts_event_pending) != 0) {
          status = fetch(decoder, &event, sizeof event);
        } else if ((status = next(decoder, &item, sizeof item)) >= 0) {
          add(tally, item);
          after_item(decoder);
        }
      }
    }
    release(decoder);
    total = tally;
  }
};

Flow<pt_insn_decoder, pt_insn> instructions_of(const Library& library) {
  return {CALL(pt_insn_alloc_decoder), CALL(pt_insn_free_decoder), CALL(pt_insn_get_image),
          CALL(pt_insn_sync_forward),  CALL(pt_insn_event),        CALL(pt_insn_next)};
}

Flow<pt_block_decoder, pt_block> blocks_of(const Library& library) {
  return {CALL(pt_blk_alloc_decoder), CALL(pt_blk_free_decoder), CALL(pt_blk_get_image),
          CALL(pt_blk_sync_forward),  CALL(pt_blk_event),        CALL(pt_blk_next)};
}

template <auto flow_of>
Tally from_sections(const Library& library, const Input& input) {
  const Sections sections(library, input);
  const auto fill = [&](pt_image* image) { sections.add_to(image); };
  Tally tally;
  flow_of(library).decode(input.config, tally, fill, [](auto*) {});
  return tally;
}

// Intel's library has no batches, and is asked for one block at a time.
Tally in_batches(const Library& library, const Input& input) {
  if (!library.has("iptng_blk_next_batch")) return from_sections<blocks_of>(library, input);
  const auto flow = blocks_of(library);
  const auto next_batch = CALL(iptng_blk_next_batch);
  const Sections sections(library, input);
  const Handle<pt_block_decoder> decoder(flow.allocate(&input.config), flow.release);
  sections.add_to(flow.image(decoder.get()));
  Tally tally;
  std::array<pt_block, 256> blocks;
  pt_event event;
  for (int status = 0; (status = flow.sync(decoder.get())) >= 0;) {
    while (status >= 0 && (status & (pts_event_pending | pts_eos)) != pts_eos) {
      if ((status & pts_event_pending) != 0) {
        status = flow.fetch(decoder.get(), &event, sizeof event);
        continue;
      }
      size_t count = 0;
      status = next_batch(decoder.get(), blocks.data(), blocks.size(), sizeof(pt_block), &count);
      for (const pt_block& block : std::span(blocks).first(count)) add(tally, block);
    }
  }
  return tally;
}

auto callback_for(const Library& library, const Input& input) {
  return [&input, set_callback = CALL(pt_image_set_callback)](pt_image* image) {
    set_callback(image, read_code, const_cast<Input*>(&input));
  };
}

Tally from_callback(const Library& library, const Input& input) {
  Tally tally;
  instructions_of(library).decode(input.config, tally, callback_for(library, input), [](auto*) {});
  return tally;
}

// Intel's library has no stable callbacks, and gets a plain one.
Tally from_stable_callback(const Library& library, const Input& input) {
  if (!library.has("iptng_image_set_stable_callback")) return from_callback(library, input);
  const auto fill = [&](pt_image* image) {
    CALL(iptng_image_set_stable_callback)(image, read_code, const_cast<Input*>(&input));
  };
  Tally tally;
  instructions_of(library).decode(input.config, tally, fill, [](auto*) {});
  return tally;
}

// As LLDB does: a new decoder and callback image for each PSB, and the offset of each instruction.
Tally by_segment(const Library& library, const Input& input) {
  const auto flow = instructions_of(library);
  const auto fill = callback_for(library, input);
  const auto get_offset = CALL(pt_insn_get_offset);
  const std::vector<uint64_t> starts = psb_offsets(library, input);
  Tally tally;
  uint64_t offset = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    pt_config config = input.config;
    if (i + 1 < starts.size()) config.end = config.begin + starts[i + 1];
    config.begin += starts[i];
    flow.decode(config, tally, fill, [&](auto* decoder) { get_offset(decoder, &offset); });
  }
  return tally;
}

}  // namespace

std::span<const Workload> workloads() {
  static constexpr std::array<Workload, 9> all = {{
      {"instructions", true, from_sections<instructions_of>},
      {"callback", true, from_callback},
      {"stable", true, from_stable_callback},
      {"segments", true, by_segment},
      {"blocks", true, from_sections<blocks_of>},
      {"batches", true, in_batches},
      {"queries", false, queries},
      {"packets", false, packets},
      {"sync", false, sync_points},
  }};
  return all;
}

}  // namespace iptng::bench
