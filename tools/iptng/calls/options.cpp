// The command lines of calls, export and latency.
#include "iptng/calls/settings.hpp"
#include "iptng/common_options.hpp"
#include "iptng/option_values.hpp"

namespace iptng::tools {
namespace {

void add_stack_options(CLI::App& options, calls::Settings& settings,
                       const std::string& function_help) {
  add_function_option(options, settings.criteria.functions, function_help);
  options.add_flag("--inline", settings.shows_inlined,
                   "Show inlined functions, from debug information");
  options.add_flag("--instructions", settings.instructions, "Count instructions in place of time");
}

CLI::Option* add_count(CLI::App& options, const std::string& name, uint64_t& count,
                       const std::string& help) {
  return options.add_option(name, count, help)
      ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""))
      ->type_name("N");
}

void add_selection_options(CLI::App& options, calls::Settings& settings) {
  add_stack_options(options, settings, "Only calls of NAME, and their callees");
  add_count(options, "--slowest", settings.pick.slowest, "Only the N slowest of those calls")
      ->needs("--function");
  add_count(options, "--nth", settings.pick.nth, "Only the Nth, in order of their starts")
      ->needs("--function")
      ->excludes("--slowest");
  options.add_option("-d,--depth", settings.criteria.depth, "Only the top N levels")
      ->check(CLI::Range(uint32_t{1}, UINT32_MAX).description(""))
      ->type_name("N");
  options.add_option("--min-duration", "Only calls that last this long, such as 5us")
      ->each(checked([&](std::string_view text) {
        settings.criteria.min_duration = parse_duration_or_count(text);
      }))
      ->type_name("TIME");
}

void add_calls_options(CLI::App& options, calls::TreeSettings& settings) {
  add_selection_options(options, settings);
  options.add_flag("-m,--merge", settings.merge, "Add up the calls that have the same callers");
  options.add_flag("--start", settings.shows_starts, "Show when each call started")
      ->excludes("--merge");
  options.add_flag("--json", settings.json, "Print JSON Lines, one for each call");
}

void add_export_options(CLI::App& options, calls::ExportSettings& settings) {
  using enum calls::ExportSettings::Format;
  add_choice(options, "--format", settings.format, "A timeline for viewers, or stacks",
             {{"json", json}, {"perfetto", perfetto}, {"folded", folded}});
  add_selection_options(options, settings);
  choose_by_suffix(
      options, settings.output, settings.format,
      {{".pftrace", perfetto}, {".perfetto-trace", perfetto}, {".perfetto", perfetto}});
}

void add_latency_options(CLI::App& options, calls::LatencySettings& settings) {
  add_stack_options(options, settings, "The calls to measure; without it, functions are ranked");
  options
      .add_flag("--explain", settings.explains,
                "Say why the slowest call took longer than a typical one")
      ->needs("--function");
  add_count(options, "--nth", settings.pick.nth, "Explain the Nth call, in order of their starts")
      ->needs("--function");
  add_count(options, "--slowest", settings.pick.slowest, "List N calls (5), or N functions (20)");
  options.add_flag("--json", settings.json, "Print JSON");
}

}  // namespace

std::vector<Subcommand> add_call_subcommands(CLI::App& app) {
  return {
      add_subcommand(app, "calls", "Show each thread's tree of calls, with durations.",
                     add_calls_options, calls::print_tree),
      add_subcommand(app, "export", "Write a timeline for Perfetto, or stacks for flame graphs.",
                     add_export_options, calls::export_calls),
      add_subcommand(app, "latency",
                     "Find the slow calls of a function, and say why they were slow.",
                     add_latency_options, calls::run_latency),
  };
}

}  // namespace iptng::tools
