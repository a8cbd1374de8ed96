// Decode errors, summed up by cause, with what to do about each.
#pragma once

#include <iptng/stream.h>

#include <map>

#include "common/program.hpp"
#include "iptng/binaries.hpp"

namespace iptng::tools {

// As "1,204".
std::string with_commas(uint64_t number);

// With a question mark for each control character, which a terminal might act on.
std::string printable(std::string_view text);

class ErrorSummary {
 public:
  struct Cause {
    iptng_error error;
    const Dso* dso;
    bool in_kernel;

    auto operator<=>(const Cause&) const = default;
  };
  struct Tally {
    uint64_t count = 0;
    uint64_t first_address = 0;
  };

  // Both must outlive the summary.
  ErrorSummary(const Program& program, const InputSettings& input)
      : program_(program), input_(input) {}

  // `dso` is what was mapped at `address`, or null. It must last until report().
  void add(iptng_error error, uint64_t address, const Dso* dso, uint64_t count = 1);

  // Something wrong with the input as a whole, such as a file that is cut short.
  void add_damage(std::string message) { damage_.push_back(std::move(message)); }

  // The same, if it has ended the work early. That fails the run also without --strict.
  void add_failure(std::string message) {
    add_damage(std::move(message));
    failed_ = true;
  }

  [[nodiscard]] const std::map<Cause, Tally>& causes() const { return causes_; }

  // Prints a line for each cause on standard error, the most frequent first. Returns the exit
  // status: 1 under --strict if there was any, else 0.
  [[nodiscard]] int report() const;

 private:
  [[nodiscard]] std::string explain(const Cause& cause, const Tally& tally) const;
  [[nodiscard]] std::string explain_missing_code(const Cause& cause, const Tally& tally) const;

  const Program& program_;
  const InputSettings& input_;
  std::map<Cause, Tally> causes_;
  std::vector<std::string> damage_;
  bool failed_ = false;
};

}  // namespace iptng::tools
