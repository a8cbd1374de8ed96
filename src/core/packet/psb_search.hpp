// Finding the places where decoding can start, without knowing any packet boundary.
//
// A PSB is the pair 02 82, eight times. The packet before it can end in that pair too, but no
// packet after it starts so, save another PSB. So a run of eight or more pairs has one *sync
// point*: the start of its last sixteen bytes. Every such run covers an aligned word, and searches
// test only those.
#pragma once

#include <span>

#include "packet/wire.hpp"

namespace iptng {

// Returns the first of the words from `from` in steps of 8 that may lie in a run of pairs, or one
// that does not fit before `end`.
using WordScanner = Position (*)(Position from, Position end);

// The scanners that this processor can run, the fastest last.
std::span<const WordScanner> word_scanners();

// The lowest sync point at or after `from`, or null.
Position find_psb_forward(const pt_config& config, Position from,
                          WordScanner scan = word_scanners().back());

// The highest sync point below `bound` whose run has an aligned word below `bound`, or null.
Position find_psb_backward(const pt_config& config, Position bound);

// Where a forward search starts for a decoder that has read up to `mark`: far enough back to find a
// PSB whose first bytes a damaged packet has swallowed, but behind the PSB it has just moved to.
inline Position forward_search_start(const pt_config& config, Position mark, Position sync) {
  if (mark == nullptr) return config.begin;
  if (mark == sync) return mark == config.end ? mark : mark + 1;
  return mark - config.begin < psb_size ? config.begin : mark - (psb_size - 1);
}

}  // namespace iptng
