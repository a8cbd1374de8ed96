// The options that several subcommands share, and the way that a subcommand is declared.
#pragma once

#include <CLI/CLI.hpp>

#include "iptng/session.hpp"
#include "iptng/subcommands.hpp"
#include "iptng/unpacked_input.hpp"

namespace iptng::tools {

// -f, which may be repeated.
CLI::Option* add_function_option(CLI::App& options, std::vector<std::string>& patterns,
                                 const std::string& help);

void add_output_option(CLI::App& options, std::string& output);
void add_code_options(CLI::App& options, InputSettings& input);

// Those and -i, which it returns.
CLI::Option* add_recording_options(CLI::App& options, InputSettings& input);

// Those and a raw trace. With `cpus`, --cpu is also perf's name for -C.
void add_input_options(CLI::App& options, InputSettings& input, std::set<int32_t>* cpus = nullptr);

// The output, the threads, and the part of the trace.
void add_replay_options(CLI::App& options, SessionSettings& settings);

// Those and the input.
void add_session_options(CLI::App& options, SessionSettings& settings);

// An option whose value is one of some words, in any letter case. The first is the default.
template <class Value>
void add_choice(CLI::App& options, const std::string& name, Value& value, const std::string& help,
                std::vector<std::pair<std::string, Value>> words) {
  value = words.front().second;
  const auto set = [&value, words](const std::string& text) {
    value = std::ranges::find(words, text, &std::pair<std::string, Value>::first)->second;
  };
  options.add_option(name)
      ->description(fmt::format("{} ({})", help, words.front().first))
      ->transform(CLI::IsMember(words, CLI::ignore_case))
      ->each(set);
}

// Without --format, these suffixes of the output's name choose one. A ".gz" may follow them.
template <class Value>
void choose_by_suffix(CLI::App& options, const std::string& output, Value& format,
                      std::vector<std::pair<std::string, Value>> suffixes) {
  options.final_callback([&options, &output, &format, suffixes = std::move(suffixes)] {
    for (const char* const name : {"--format", "--json", "--shard"}) {
      const CLI::Option* const option = options.get_option_no_throw(name);
      if (option != nullptr && option->count() != 0) return;
    }
    const std::string name = CLI::detail::to_lower(output);
    for (const auto& [suffix, value] : suffixes) {
      if (name.ends_with(suffix) || name.ends_with(suffix + ".gz")) format = value;
    }
  });
}

// A subcommand whose Settings are filled in and then given to `run`.
template <class Settings>
Subcommand add_subcommand(CLI::App& app, const std::string& name, const std::string& summary,
                          void (*add_options)(CLI::App&, Settings&),
                          int (*run)(const Program&, const Settings&)) {
  const auto settings = std::make_shared<Settings>();
  CLI::App& options = *app.add_subcommand(name, summary);
  add_options(options, *settings);
  if constexpr (std::derived_from<Settings, SessionSettings>)
    add_session_options(options, *settings);
  return {&options, [settings, run](const Program& program) {
            const UnpackedInput unpacked(settings->input);
            return run(program, *settings);
          }};
}

}  // namespace iptng::tools
