// The command lines of coverage, profile, annotate and merge.
#include "iptng/common_options.hpp"
#include "iptng/counts/settings.hpp"

namespace iptng::tools {
namespace {

using Format = counts::ReportSettings::Format;

void add_lcov_options(CLI::App& options, counts::ReportSettings& report) {
  options.add_flag("--all-sources", report.all_sources,
                   "In lcov, keep source files that this machine lacks");
}

void add_grouping_options(CLI::App& options, counts::ReportSettings& report) {
  using enum counts::Grouping;
  add_choice(options, "--by", report.by, "What a row of the profile is",
             {{"function", function}, {"file", file}, {"library", library}});
  options.add_flag("--inline", report.shows_inlined, "Give inlined functions rows of their own");
  options
      .add_option("--binary", report.binary,
                  "For llvm, gcc and bolt: the program or library (the only program)")
      ->type_name("FILE");
  options
      .add_flag_callback(
          "--json", [&report] { report.format = Format::json; }, "Short for --format json")
      ->excludes("--format");
}

void add_counting_options(CLI::App& options, counts::CountSettings& settings) {
  options.add_option("--shard", "Count part K of N, from 1, and write it for iptng merge")
      ->each(checked([&](std::string_view text) {
        settings.selection.part = counts::parse_part(text);
        settings.writes_shard = true;
      }))
      ->type_name("K/N");
}

void add_coverage_options(CLI::App& options, counts::CountSettings& settings) {
  add_choice(options, "--format", settings.report.format, "What to write",
             {{"edges", Format::edges}, {"lcov", Format::lcov}});
  add_lcov_options(options, settings.report);
  add_counting_options(options, settings);
}

void add_profile_options(CLI::App& options, counts::CountSettings& settings) {
  add_choice(options, "--format", settings.report.format, "What to write",
             {{"table", Format::table},
              {"json", Format::json},
              {"llvm", Format::llvm},
              {"gcc", Format::gcc},
              {"bolt", Format::bolt},
              {"pprof", Format::pprof},
              {"callgrind", Format::callgrind}});
  choose_by_suffix(options, settings.output, settings.report.format,
                   {{".afdo", Format::gcc},
                    {".pprof", Format::pprof},
                    {".pb", Format::pprof},
                    {".callgrind", Format::callgrind}});
  options.add_flag("--inclusive", settings.report.is_inclusive,
                   "Follow the stacks, and add columns for callees and for time");
  add_grouping_options(options, settings.report);
  add_counting_options(options, settings);
}

void add_merge_options(CLI::App& options, counts::MergeSettings& settings) {
  options.add_option("shards", settings.shards, "Files from --shard; - is a pipe")
      ->required()
      ->type_name("FILE");
  add_choice(options, "--format", settings.report.format, "What to write; profile is table",
             {{"edges", Format::edges},
              {"lcov", Format::lcov},
              {"table", Format::table},
              {"profile", Format::table},
              {"json", Format::json},
              {"llvm", Format::llvm},
              {"gcc", Format::gcc},
              {"bolt", Format::bolt}});
  choose_by_suffix(options, settings.output, settings.report.format, {{".afdo", Format::gcc}});
  add_lcov_options(options, settings.report);
  add_grouping_options(options, settings.report);
  add_output_option(options, settings.output);
  settings.input.file.clear();
  options.add_option("-i,--input", settings.input.file, "Take the binaries from this archive")
      ->check(CLI::ExistingPath.description(""))
      ->type_name("FILE")
      ->group("Input");
  add_code_options(options, settings.input);
  options
      .add_flag("--skip-binaries", settings.skip_binaries,
                "Do without the binaries that are missing or have changed")
      ->group("Input");
}

void add_annotate_options(CLI::App& options, counts::AnnotateSettings& settings) {
  using enum counts::AnnotateSettings::Colour;
  add_function_option(options, settings.functions, "The function")->required();
  options.add_flag("--intel", settings.intel_syntax, "Intel's syntax, in place of AT&T's");
  options.add_flag("--source", settings.source_only, "Only the source lines, in their own order");
  options.add_flag("--json", settings.json, "Print JSON Lines, one for each instruction")
      ->excludes("--source");
  add_choice(options, "--color", settings.colour, "When hot lines stand out",
             {{"auto", on_terminal}, {"always", always}, {"never", never}});
}

}  // namespace

std::vector<Subcommand> add_count_subcommands(CLI::App& app) {
  return {
      add_subcommand(app, "annotate", "Show a function's source and code, with exact counts.",
                     add_annotate_options, counts::run_annotate),
      add_subcommand(app, "coverage", "Count every edge, or every source line and branch.",
                     add_coverage_options, counts::run_count),
      add_subcommand(app, "profile",
                     "Count by function, or write a profile for a compiler or a viewer.",
                     add_profile_options, counts::run_count),
      add_subcommand(app, "merge", "Sum shards, of one run or of several.", add_merge_options,
                     counts::run_merge),
  };
}

}  // namespace iptng::tools
