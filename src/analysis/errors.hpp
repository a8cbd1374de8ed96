// What went wrong in a decode, by cause. It names binaries, and so outlasts its recording.
#pragma once

#include <set>

#include "analysis/dsos.hpp"
#include "replay/report.hpp"

namespace iptng::analysis {

// Stands for the binary of an error at one of the lowest addresses, which Linux maps for nobody.
inline constexpr std::string_view null_page = "the null page";

struct Errors {
  struct Cause {
    iptng_error error = iptng_error_unknown;
    std::string binary{};  // Empty if nothing was mapped, or if that plays no part.
    Dso::Status status = Dso::Status::missing;
    bool in_kernel = false;

    // Without what does not tell one remedy from another.
    [[nodiscard]] Cause simplified() const;

    auto operator<=>(const Cause&) const = default;
  };

  struct Occurrences {
    uint64_t count = 0;
    uint64_t first_address = 0;
  };

  Errors() = default;
  explicit Errors(const replay::Problems& problems);

  // What is added first counts as earlier.
  void add(const Cause& cause, const Occurrences& more);
  void add(const Errors& more);

  [[nodiscard]] bool empty() const { return causes.empty() && damage.empty(); }

  std::map<Cause, Occurrences> causes;
  std::set<std::string> damage;  // What is wrong with the input as a whole.
  uint64_t trace_size = 0;       // As in replay::Problems.
  uint64_t undecodable_size = 0;
};

}  // namespace iptng::analysis
