// What the engine and its oracle make of a recording, in forms that can be compared.
#pragma once

#include "api/cursor.hpp"

namespace iptng::test {

// Everything that a sample says.
struct Line {
  int32_t queue;
  int32_t cpu;
  int32_t pid;
  int32_t tid;
  uint32_t kinds;  // As a cursor sorts it.
  uint64_t time;
  std::string text;
  std::string history;  // What depends on all the trace before it: totals, and silenced errors.
  iptng_state state;    // Without its pointers.

  bool operator==(const Line& other) const {
    return text == other.text && history == other.history;
  }
};
using Listing = std::vector<Line>;

using api::every_kind;

Listing serial_listing(recording::Recording& recording, const replay::Decoding& decoding);
Listing engines_listing(const recording::Recording& recording, replay::Request request,
                        uint32_t kinds = every_kind);

// For comparing a part of a recording with the whole: without history, and one queue after another,
// since ties between queues have no defined order.
Listing by_queue(Listing lines);

// Empty if they are equal.
std::string first_difference(const Listing& expected, const Listing& actual);

// By address, without counts of 0.
struct Counted {
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> blocks;  // First address, and instructions.
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> edges;
  uint64_t errors = 0;
  uint64_t undecodable_size = 0;

  [[nodiscard]] uint64_t instructions() const;
  void add(const Counted& more);
  bool operator==(const Counted&) const = default;
};
Counted count(const recording::Recording& recording, replay::Request request,
              replay::Statistics* statistics = nullptr);

// One of the ways to decode, and one of the ways to share the work. The same numbers give the same.
replay::Decoding some_decoding(uint32_t choice);
replay::Request some_request(uint32_t choice, const replay::Decoding& decoding = {});

}  // namespace iptng::test
