// What is kept of a trace once it is counted. Counts of parts, and of separate runs, add up.
//
// Edges are kept by run-time address, for those who want them as they ran. Everything else is kept
// by binary and offset in its file, which are the same in every process and every run.
#pragma once

#include <iptng/stream.h>

#include <map>
#include <set>
#include <string>

#include "iptng/binaries.hpp"

namespace iptng::tools::counts {

constexpr std::string_view unknown_name = "[unknown]";

template <class Key>
using Tally = std::map<Key, uint64_t>;

struct Edge {
  uint64_t from = 0;
  uint64_t to = 0;

  auto operator<=>(const Edge&) const = default;
};

// Adjacent instructions that ran in a row. Blocks may overlap.
struct Block {
  uint64_t first = 0;
  uint64_t instructions = 0;
  pt_exec_mode mode = ptem_64bit;

  auto operator<=>(const Block&) const = default;
};

// A binary is the same one in any folder, since machines keep it in different places.
struct BinaryId {
  std::string file_name;
  std::string content;  // See identify_file(). Empty if there is no file.

  auto operator<=>(const BinaryId&) const = default;
};

struct BinaryCounts {
  std::string name;        // As recorded.
  std::string path;        // Where it was found.
  bool is_kernel = false;  // Then places are addresses, and `path` is a copy of kallsyms.

  Tally<Block> blocks;
  Tally<Edge> jumps;      // Conditional or not, taken or not, with both ends in this binary.
  Tally<uint64_t> calls;  // By their target.
};

// A cause of decode errors.
struct Cause {
  iptng_error error = iptng_error_unknown;
  std::string binary;  // Empty if nothing was mapped.
  Dso::Status status = Dso::Status::missing;
  bool in_kernel = false;

  auto operator<=>(const Cause&) const = default;
};

struct Occurrences {
  uint64_t count = 0;
  uint64_t first_address = 0;
};

struct Counts {
  Tally<Edge> edges;
  std::map<BinaryId, BinaryCounts> binaries;
  std::map<Cause, Occurrences> errors;
  std::set<std::string> damage;  // What is wrong with the input as a whole.

  // Of several names for one binary the least is kept, so that order does not matter.
  BinaryCounts& binary(const BinaryId& id, const BinaryCounts& description);

  void add_errors(const Cause& cause, const Occurrences& more);
  void add(const Counts& more);
};

}  // namespace iptng::tools::counts
