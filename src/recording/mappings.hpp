// What is mapped where, in every address space and at every moment.
//
// An address space is a search tree that never changes. Mapping something makes a new tree, which
// shares all but one path with the old one. So a fork copies a number, a mapping costs O(log n),
// and every earlier state can still be asked, from any thread.
#pragma once

#include <iptng/perf-data.h>

#include <deque>
#include <vector>

#include "recording/perf_names.hpp"

namespace iptng::recording {

using Mapping = iptng_perf_mapping;

inline constexpr uint64_t kernel_start = uint64_t{1} << 63;

// One state of one address space. The default is empty.
enum class Tree : uint32_t {};

class Mappings {
 public:
  // The addresses around one, up to the next edge of a mapping on either side.
  struct Extent {
    uint64_t start = 0;
    uint64_t end = UINT64_MAX;
    const Mapping* mapping = nullptr;  // Null between mappings.
  };

  Mappings();

  // What `newer` overlaps survives on either side. Without a binary, it leaves a hole. Throws
  // Damaged at a limit.
  [[nodiscard]] Tree place(Tree tree, const Mapping& newer);

  [[nodiscard]] Extent around(Tree tree, uint64_t address) const;
  [[nodiscard]] const Mapping* find(Tree tree, uint64_t address) const {
    return around(tree, address).mapping;
  }

  // The lowest mapping that ends above `address`, or null.
  [[nodiscard]] const Mapping* next(Tree tree, uint64_t address = 0) const;

  [[nodiscard]] std::vector<Mapping> all(Tree tree) const;  // In ascending order.

  // Whether `newer` would put something else in the place of code from a file.
  [[nodiscard]] bool is_displaced_by(Tree tree, const Mapping& newer) const;

 private:
  // Of a treap: ordered by address, and as a heap by a hash of `mapping`. Node 0 is the empty tree.
  struct Node {
    uint32_t left;
    uint32_t right;
    uint32_t mapping;
  };

  [[nodiscard]] uint64_t priority(uint32_t node) const;
  uint32_t leaf(const Mapping& mapping);
  uint32_t with_children(uint32_t node, uint32_t left, uint32_t right);
  std::pair<uint32_t, uint32_t> split(uint32_t node, uint64_t start);
  uint32_t join(uint32_t lower, uint32_t upper);

  std::vector<Node> nodes_{1};
  std::deque<Mapping> mappings_;
  size_t first_unshared_ = 0;  // Nodes from here on are new in this call of place().
  uint64_t seed_;
};

}  // namespace iptng::recording
