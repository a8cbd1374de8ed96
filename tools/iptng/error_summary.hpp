// Decode errors, summed up by cause, with what to do about each.
#pragma once

#include "analysis/errors.hpp"
#include "iptng/input.hpp"

namespace iptng::tools {

// Prints a line for each cause on standard error, the most frequent first. Returns the exit status:
// 1 under --strict if there was any, else 0.
[[nodiscard]] int report_errors(const Program& program, const InputSettings& input,
                                const analysis::Errors& errors);

enum class Doubts { of_decoded_code, of_all_code };

// Warns of the code that was used although it may not be what ran. That is no error.
void report_doubts(const Program& program, const recording::Recording& recording,
                   Doubts doubts = Doubts::of_decoded_code);

}  // namespace iptng::tools
