#include "replay/code_graph.hpp"

#include "stream/emulated_ptwrite.hpp"
#include "stream/operation.hpp"

namespace iptng::replay {
namespace {

Node::Branch branch_of(const iptng_insn& insn) {
  using enum Node::Branch;
  if (insn.branch == iptng_branch_conditional) return conditional;
  if (insn.op == iptng_op_ret) return ret;
  const bool calls = insn.op == iptng_op_call;
  if (insn.branch == iptng_branch_indirect) return calls ? indirect_call : indirect_jump;
  return calls && insn.rel != 0 ? call : jump;
}

uint64_t hash_of(const Location& location) {
  return (reinterpret_cast<uintptr_t>(location.binary) + location.address) * 31 + location.position;
}

}  // namespace

size_t CodeGraph::Hash::operator()(const ExecutedBlock& block) const {
  return hash_of(block.first) * 127 + block.instructions;
}

size_t CodeGraph::Hash::operator()(const ExecutedEdge& edge) const {
  return hash_of(edge.from) * 8191 + hash_of(edge.to);
}

void CodeGraph::forget_regions(const recording::View& view, pt_exec_mode mode) {
  mode_ = mode;
  regions_ = {};
  // A tree's number has at most 28 bits. No tag is 0, which is that of an empty Target.
  const uint64_t kernel =
      uint64_t{view.space.kernel_version} << 32 | uint64_t{mode} << 30 | 1 << 29;
  const uint64_t user = kernel | static_cast<uint32_t>(view.space.user);
  space_tags_ = {user, plan_.recording.is_raw ? user : kernel};
}

CodeGraph::KnownRegion& CodeGraph::known_region(uint64_t address) {
  if (regions_[0].code.contains(address)) return regions_[0];
  auto* known = std::ranges::find_if(
      regions_, [&](const KnownRegion& region) { return region.code.contains(address); });
  if (known == regions_.end()) *--known = {look_up(address)};
  std::rotate(regions_.begin(), known, known + 1);
  return regions_[0];
}

// Offsets in a unit have 32 bits. A kernel that is patched is cut much finer, since each patch
// makes new units of the code on either side, and their nodes must be decoded again.
recording::CodeRegion CodeGraph::look_up(uint64_t address) const {
  const recording::CodeRegion whole = plan_.recording.code.at(view_.space, address);
  if (whole.bytes == nullptr) return whole;
  const bool is_patched =
      address >= recording::kernel_start && !plan_.recording.timeline.patch_bytes().empty();
  const uint64_t size = uint64_t{1} << (is_patched ? 16 : 31);
  const uint64_t inside = whole.position_of(address) % size;
  const uint64_t start = address - std::min(inside, address - whole.start);
  return {start, address + std::min(size - inside, whole.end - address), whole.from(start).data(),
          whole.binary, whole.position_of(start)};
}

CodeGraph::Position CodeGraph::entry(uint64_t address) {
  if (targets_.empty() || node_count_ == max_nodes || units_.size() > max_nodes / 4) start_afresh();
  return jump_to(address);
}

CodeGraph::Position CodeGraph::find(uint64_t address) {
  KnownRegion& region = known_region(address);
  const recording::CodeRegion& code = region.code;
  if (code.bytes == nullptr) return {};
  if (region.unit == 0) {
    // To a decoder 0 is no address, so no link may lead there.
    const bool is_apart = plan_.request.interest.addresses || code.start == 0;
    const Unit unit{code.bytes,  code.end - code.start,
                    code.binary, code.position,
                    mode_,       is_apart ? std::optional(code.start) : std::nullopt};
    const auto [known, is_new] = unit_numbers_.try_emplace(unit, units_.size());
    if (is_new) units_.push_back(unit);
    region.unit = known->second;
  }
  return {find(region.unit, static_cast<uint32_t>(address - code.start), code.start), code.start};
}

Node* CodeGraph::find(uint32_t unit, uint32_t offset, uint64_t base) {
  for (uint32_t number = bucket_of(unit, offset); number != 0;) {
    Node& known = node(number);
    if (known.start() == offset && known.unit == unit) return &known;
    number = known.next_in_bucket;
  }
  return decode(unit, offset, base);
}

// Null if the branch is too far or outside the unit, or if the fast path must not take it.
Node* CodeGraph::decode(uint32_t unit, uint32_t offset, uint64_t base) {
  const uint64_t address = base + offset;
  if (node_count_ == max_nodes || address == 0) return nullptr;
  const ByteSpan bytes(units_[unit].bytes + offset,
                       std::min<uint64_t>(units_[unit].size - offset, UINT16_MAX));
  size_t size = 0;
  uint16_t instructions = 0;
  iptng_insn last{};
  for (; last.branch == iptng_branch_none; ++instructions) {
    const x86::Instruction insn = x86::decode(bytes.subspan(size), mode_);
    if (insn.size == 0) return nullptr;
    if (insn.successor != x86::Successor::following)
      last = stream::describe(insn, bytes.subspan(size));
    size += insn.size;
  }
  const uint64_t following = address + size;
  const uint64_t switch_to = plan_.recording.switch_to();
  if (switch_to != 0 && following + static_cast<uint64_t>(last.rel) == switch_to) return nullptr;
  if (stream::may_jump_over_ptwrite_mark(last) &&
      (bytes.size() - size < stream::ptwrite_mark.size() ||
       stream::is_ptwrite_mark(bytes.subspan(size)))) {
    return nullptr;
  }

  const Interest& interest = plan_.request.interest;
  Node::Labels labels{};
  if (interest.function_changes) {
    const Label start = formatter_.label_at(view_, address);
    const Label branch = formatter_.label_at(view_, following - last.length);
    labels = {{start.function, branch.function}, {start.marks, branch.marks}};
  }
  // A short trace is not worth a large page.
  if (node_count_ == pages_.size() * nodes_per_page) {
    pages_.push_back(allocate_large_page(!pages_.empty() || plan_.size() > large_page_size / 2));
  }
  if (node_count_ == buckets_.size()) add_buckets();
  ++statistics_.blocks_decoded;

  Node& added = *std::construct_at(&node(++node_count_));
  added.end = static_cast<uint32_t>(offset + size);
  added.displacement = last.rel;
  added.size = static_cast<uint16_t>(size);
  added.instructions = instructions;
  added.unit = unit;
  added.next_in_bucket = std::exchange(bucket_of(unit, offset), node_count_);
  added.last_size = last.length;
  added.op = last.op;
  added.branch = branch_of(last);
  added.is_wanted = interest.has(static_cast<iptng_op>(last.op));
  if (interest.counts) {
    added.counts = {};
  } else {
    added.labels = labels;
  }
  return &added;
}

Node& CodeGraph::node(size_t number) const {
  return static_cast<Node*>(
      pages_[(number - 1) / nodes_per_page].get())[(number - 1) % nodes_per_page];
}

// Neighbours in the code are neighbours here, since they tend to be decoded together.
uint32_t& CodeGraph::bucket_of(uint32_t unit, uint32_t offset) {
  const uint64_t page = (uint64_t{unit} << 32 | offset >> 10) * 0x9e3779b97f4a7c15;
  return buckets_[((page >> 40) + (offset >> 3)) & (buckets_.size() - 1)];
}

void CodeGraph::add_buckets() {
  buckets_.assign(8 * buckets_.size(), 0);
  for (uint32_t number = 1; number <= node_count_; ++number) {
    Node& each = node(number);
    each.next_in_bucket = std::exchange(bucket_of(each.unit, each.start()), number);
  }
}

CodeGraph::Position CodeGraph::follow(Position from, bool taken) {
  const Node& node = *from.node;
  const uint64_t offset = taken ? node.target() : node.end;
  if (offset >= units_[node.unit].size) return jump_to(from.base + offset);
  return {
      from.node->next[taken ? 1 : 0] = find(node.unit, static_cast<uint32_t>(offset), from.base),
      from.base};
}

Location CodeGraph::locate(uint64_t address) {
  const recording::CodeRegion& code = region_at(address);
  return {code.binary, code.position_of(address), plan_.request.interest.addresses ? address : 0};
}

Location CodeGraph::locate(const Node& node, uint64_t offset) const {
  const Unit& unit = units_[node.unit];
  return {unit.binary, unit.position + offset,
          plan_.request.interest.addresses ? *unit.address + offset : 0};
}

void CodeGraph::visit_counts(CountVisitor& visitor) const {
  visit_nodes(visitor);
  for (const auto& [block, count] : blocks_) visitor.add(block, count);
  for (const auto& [edge, count] : edges_) visitor.add(edge, count);
}

void CodeGraph::visit_nodes(CountVisitor& visitor) const {
  const auto visit_edge = [&](const Node& from, const Location& to, uint64_t count) {
    if (count == 0) return;
    visitor.add({locate(from, from.end - from.last_size), to, ExecutedEdge::kind_of(from.op)},
                count);
  };
  for (uint32_t number = 1; number <= node_count_; ++number) {
    const Node& each = node(number);
    const auto [not_taken, taken, other] = each.counts;
    if (const uint64_t count = not_taken + taken + other; count != 0) {
      visitor.add({locate(each, each.start()), each.instructions, units_[each.unit].mode}, count);
    }
    visit_edge(each, locate(each, each.end), not_taken);
    visit_edge(each, locate(each, each.target()), taken);
  }
  unlinked_edges_.for_each([&](const auto& edge) {
    visit_edge(*edge.first, locate(*edge.second, edge.second->start()), edge.value);
  });
}

void CodeGraph::start_afresh() {
  struct Keeper final : CountVisitor {
    explicit Keeper(CodeGraph& owner) : graph(owner) {}
    void add(const ExecutedBlock& block, uint64_t count) override { graph.count(block, count); }
    void add(const ExecutedEdge& edge, uint64_t count) override { graph.count(edge, count); }
    CodeGraph& graph;
  } keeper(*this);
  if (plan_.request.interest.counts) visit_nodes(keeper);
  targets_.assign(size_t{1} << target_bits, {});
  unlinked_edges_ = {};
  buckets_.assign(first_buckets, 0);
  regions_ = {};
  units_.assign(1, {});
  unit_numbers_.clear();
  node_count_ = 0;
}

}  // namespace iptng::replay
