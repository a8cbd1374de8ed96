#include "analysis/errors.hpp"

#include "analysis/text.hpp"

namespace iptng::analysis {

Errors::Cause Errors::Cause::simplified() const {
  const bool depends_on_code = error == iptng_error_no_code || error == iptng_error_mismatch ||
                               error == iptng_error_endless_loop;
  if (!depends_on_code) return {error};
  // One copy of the kernel's memory would supply it and all its modules.
  if (binary.empty() || (in_kernel && status == Dso::Status::missing)) {
    return {.error = error, .in_kernel = in_kernel};
  }
  return {error, status == Dso::Status::no_file ? "anonymous memory" : binary, status, in_kernel};
}

Errors::Errors(const replay::Problems& problems)
    : trace_size(problems.trace_size), undecodable_size(problems.undecodable_size) {
  std::vector<std::pair<replay::Problems::Cause, replay::Problems::Occurrences>> in_order(
      problems.errors.begin(), problems.errors.end());
  std::ranges::sort(in_order, {}, [](const auto& entry) {
    return std::pair(entry.second.first, entry.second.first_address);
  });
  for (const auto& [cause, occurrences] : in_order) {
    const recording::Binary* const binary = cause.binary;
    add({cause.error,
         binary != nullptr    ? binary->name
         : cause.in_null_page ? null_page.data()
                              : "",
         binary != nullptr ? status_of(*binary) : Dso::Status::missing, cause.in_kernel},
        {occurrences.count, occurrences.first_address});
  }
  if (const uint64_t losses = problems.sideband_losses; losses != 0) {
    damage.insert(fmt::format(
        "records of threads and mappings were lost in {} place{}; record with a larger buffer "
        "(`perf record -m`, `iptng record --max-size`)",
        with_commas(losses), losses == 1 ? "" : "s"));
  }
}

void Errors::add(const Cause& cause, const Occurrences& more) {
  const auto [entry, is_new] = causes.try_emplace(cause.simplified(), more);
  if (!is_new) entry->second.count += more.count;
}

void Errors::add(const Errors& more) {
  for (const auto& [cause, occurrences] : more.causes) add(cause, occurrences);
  damage.insert(more.damage.begin(), more.damage.end());
  trace_size += more.trace_size;
  undecodable_size += more.undecodable_size;
}

}  // namespace iptng::analysis
