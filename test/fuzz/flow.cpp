// The instruction, block and query decoders: the fast paths against the careful ones, instructions
// against blocks, and a section against the other ways to supply code.
#include "api/image_handle.hpp"
#include "execution.hpp"
#include "support/transcript.hpp"

namespace iptng::fuzz {
namespace {

FlowOptions options_of(uint8_t bits) {
  return {.events = {.keep_calibration_on_overflow = has_bit(bits, 0),
                     .iflags_events = has_bit(bits, 1)},
          .shape = {.end_on_call = has_bit(bits, 2), .end_on_jump = has_bit(bits, 3)},
          .tick_events = has_bit(bits, 4)};
}

FlowOptions careful(FlowOptions options) {
  options.events.fast_path = false;
  return options;
}

// Each byte of `script` goes with one call. It can make that another call, or first add a section.
template <class Decoder, class Item>
Transcript<Item> follow(const Execution& execution, FlowOptions options, const ImageHandle& image,
                        std::span<const uint8_t> script = {}) {
  const auto whims = [&](int) {
    if (script.empty()) return Whim::none;
    const unsigned byte = script.front();
    script = script.subspan(1);
    if (const size_t offset = byte / 8; has_bit(byte, 2) && offset < execution.code().size()) {
      image->core.add(std::make_shared<Section>(std::span(execution.code()).subspan(offset)),
                      execution.base() + offset / 2 * 2, static_cast<int>(offset % 3), {});
    }
    return static_cast<Whim>(byte % 4);
  };
  return transcribe<Decoder, Item>(execution.config(), options, image->core, whims);
}

template <class Decoder, class Item>
Transcript<Item> check_paths(const Execution& execution, FlowOptions options, const Bytes& script) {
  auto fast = follow<Decoder, Item>(execution, options, execution.chosen_image(), script);
  require(
      fast.log ==
          follow<Decoder, Item>(execution, careful(options), execution.chosen_image(), script).log,
      "the fast paths agree with the careful ones");
  return fast;
}

// How often a cycle of direct branches is reported depends on where the blocks end.
bool has_cycle(const std::vector<pt_insn>& insns) {
  std::vector<uint64_t> targets;
  for (const pt_insn& insn : insns) {
    if (insn.iclass == ptic_other) continue;
    const x86::Instruction branch = x86::decode({insn.raw, insn.size}, insn.mode);
    if (branch.needs_trace()) targets.clear();
    if (branch.successor != x86::Successor::direct) continue;
    if (std::ranges::count(targets, branch.target(insn.ip)) != 0) return true;
    targets.push_back(branch.target(insn.ip));
  }
  return false;
}

void check_supply(const Execution& execution, FlowOptions options) {
  const auto with = [&](Supply supply) {
    return follow<InsnDecoder, pt_insn>(execution, options, execution.image(supply));
  };
  const auto whole = with(Supply::section);
  if (has_cycle(whole.items)) return;
  const auto other = with(execution.chosen_supply());
  require(std::ranges::equal(whole.items, other.items, {}, &pt_insn::ip, &pt_insn::ip) &&
              whole.outline == other.outline,
          "it does not matter how the code is supplied");
}

}  // namespace

std::vector<Bytes> seeds() {
  return Execution::seeds([](std::mt19937& random) {
    Bytes script(random() % 3 == 0 ? 60 : 0);
    for (uint8_t& whim : script) whim = static_cast<uint8_t>(random() % 8 == 0 ? random() : 0);
    return std::vector<Bytes>{bytes_of(static_cast<uint8_t>(random())), script};
  });
}

void check(Input input) {
  const Execution execution(input);
  const FlowOptions options = options_of(input.value<uint8_t>());
  const Bytes script = input.part();

  const auto insns = check_paths<InsnDecoder, pt_insn>(execution, options, script);
  const auto blocks = check_paths<BlockDecoder, pt_block>(execution, options, script);
  if (!script.empty()) return;

  if (!has_cycle(insns.items)) {
    require(are_made_of(blocks.items, insns.items), "blocks are made of the instructions");
    require(blocks.outline == insns.outline, "blocks and instructions have the same events");
  }
  require(transcribe_queries(execution.config(), options.events) ==
              transcribe_queries(execution.config(), careful(options).events),
          "the fast path of queries agrees with the careful one");
  if (execution.chosen_supply() != Supply::section) check_supply(execution, options);
}

}  // namespace iptng::fuzz
