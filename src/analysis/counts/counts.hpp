// What is kept of a trace once it is counted. Counts of parts, and of separate runs, add up.
//
// Edges are kept by run-time address, for those who want them as they ran. Everything else is kept
// by binary and offset in its file, which are the same in every process and every run.
#pragma once

#include "analysis/counts/tally.hpp"
#include "analysis/errors.hpp"

namespace iptng::analysis::counts {

constexpr std::string_view unknown_name = "[unknown]";

struct Edge {
  uint64_t from = 0;
  uint64_t to = 0;

  auto operator<=>(const Edge&) const = default;
  friend uint64_t leading_word(const Edge& edge) { return edge.from; }
};

// Adjacent instructions that ran in a row. Blocks may overlap.
struct Block {
  uint64_t first = 0;
  uint64_t instructions = 0;
  pt_exec_mode mode = ptem_64bit;

  auto operator<=>(const Block&) const = default;
  friend uint64_t leading_word(const Block& block) { return block.first; }
};

// A binary is the same one in any folder, since machines keep it in different places.
struct BinaryId {
  std::string file_name;
  std::string content;  // See identify_file(). Empty if there is no file.

  auto operator<=>(const BinaryId&) const = default;
};

struct BinaryCounts {
  void add(const BinaryCounts& more);  // Only the counts.

  std::string name;  // As recorded.
  std::string path;  // Where it was found.
  bool is_kernel =
      false;  // And without symbols of its own. `path` is then kallsyms, if that names it.

  Tally<Block> blocks;
  Tally<Edge> jumps;       // Conditional or not, taken or not, with both ends in this binary.
  Tally<uint64_t> calls;   // By their target.
  Tally<Edge> call_sites;  // Those of them that come from this binary, by both ends.
};

struct Counts {
  // Of several names for one binary the least is kept, so that order does not matter.
  void add(const BinaryId& id, BinaryCounts more);
  void add(const Counts& more);

  Tally<Edge> edges;
  std::map<BinaryId, BinaryCounts> binaries;
  Errors errors;
};

}  // namespace iptng::analysis::counts
