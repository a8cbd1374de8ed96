#include <fmt/format.h>

#include <set>

#include "analysis/counts/fingerprint.hpp"
#include "analysis/profiles/compiler_formats.hpp"

namespace iptng::analysis::profiles {

ChosenBinary choose_binary(const counts::Counts& counts, const std::string& name) {
  const std::string content = name.empty() ? "" : counts::identify_file(name);
  const auto has_content = [&](const auto& entry) { return entry.first.content == content; };
  const bool is_copy = !content.empty() && std::ranges::any_of(counts.binaries, has_content);

  std::map<std::string, std::string> builds;  // The name of each that may be meant.
  std::set<std::string> all_names;
  for (const auto& [id, binary] : counts.binaries) {
    if (id.content.empty() || binary.is_kernel || binary.name.starts_with('[')) continue;
    all_names.insert(binary.name);
    const bool is_meant = is_copy ? id.content == content
                          : name.empty()
                              ? !is_library_name(binary.name)
                              : binary.name == name || id.file_name == without_folder(name) ||
                                    id.file_name.starts_with(name + '.');
    if (is_meant) builds.try_emplace(id.content, binary.name);
  }
  if (builds.empty()) {
    fail("{}; `iptng info` shows what is missing, and --binary takes one of these: {}",
         name.empty() ? "no program has run whose code is found"
                      : name + " has not run, or its code is not found",
         fmt::join(all_names, ", "));
  }
  if (!is_copy && !content.empty()) {
    fail("{} is another build than the one that ran: its id is {}, and that was {}", name, content,
         builds.begin()->first);
  }
  if (builds.size() > 1) {
    std::vector<std::string> choices;
    choices.reserve(builds.size());
    for (const auto& [id, path] : builds) choices.push_back(fmt::format("{} (id {})", path, id));
    std::ranges::sort(choices);
    fail("a profile is of one build; give --binary the file of one of these: {}",
         fmt::join(choices, ", "));
  }

  ChosenBinary chosen{{}, is_copy ? name : ""};
  const auto& [build, path] = *builds.begin();
  for (const auto& [id, binary] : counts.binaries) {
    if (id.content == build) chosen.counts.add({std::string(without_folder(path)), build}, binary);
  }
  return chosen;
}

}  // namespace iptng::analysis::profiles
