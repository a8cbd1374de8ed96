// iptng: records and decodes Intel PT traces. This file has the command line.
#include <iptng/bulk.h>

#include <CLI/CLI.hpp>

#include "common/values.hpp"
#include "iptng/calls/settings.hpp"
#include "iptng/counts/settings.hpp"
#include "iptng/info.hpp"
#include "iptng/script/script.hpp"
#include "iptng/subcommands.hpp"

namespace iptng::tools {
namespace {

void add_code_options(CLI::App& options, InputSettings& input) {
  options.add_option("--symfs", input.symfs, "Look for the recorded binaries under DIR")
      ->type_name("DIR")
      ->group("Input");
  options.add_option("--buildid-dir", input.build_id_dir, "The build-id cache (~/.debug)")
      ->type_name("DIR")
      ->group("Input");
  options.add_flag("--strict", input.strict, "Fail if there are decode errors")->group("Input");
}

void add_input_options(CLI::App& options, InputSettings& input) {
  const auto add = [&](const std::string& name, auto& target, const std::string& type,
                       const std::string& help) {
    return options.add_option(name, target, help)->type_name(type)->group("Input");
  };
  auto* const file = add("-i,--input", input.file, "FILE",
                         "A perf.data file or directory; - is a pipe (perf.data)");
  add_code_options(options, input);
  options.add_flag("-q,--quiet", input.quiet, "Show no progress")->group("Input");

  const std::string raw = "A raw trace, in place of perf.data";
  auto* const trace = add("--pt", input.raw_trace, "FILE", "The trace; - is a pipe");
  trace->excludes(file)->group(raw);
  const auto describe = [&](CLI::Option* option) { return option->needs(trace)->group(raw); };
  describe(add("--sections", input.section_lists, "LIST",
               "Its code: a file with lines of FILE:OFFSET:SIZE:ADDRESS"))
      ->allow_extra_args(false);

  pt_config& config = input.recording;
  const auto set_cpu = [&config](const std::string& text) {
    const auto cpu = parse_cpu(text);
    if (!cpu) throw CLI::ValidationError("--cpu", "expected FAMILY/MODEL[/STEPPING] or none");
    config.cpu = *cpu;
  };
  describe(options.add_option_function<std::string>("--cpu", set_cpu, "The processor, for errata"))
      ->type_name("F/M[/S]");
  const auto add_number = [&](const std::string& name, auto& target, uint32_t most,
                              const std::string& help) {
    const auto set = [&target](uint32_t value) {
      target = static_cast<std::remove_reference_t<decltype(target)>>(value);
    };
    describe(options.add_option_function<uint32_t>(name, set, help))
        ->check(CLI::Range(uint32_t{0}, most).description(""))
        ->type_name("N");
  };
  add_number("--mtc-freq", config.mtc_freq, 15, "The MTC period, 0 to 15");
  add_number("--nom-freq", config.nom_freq, UINT8_MAX, "The nominal core:bus ratio");
  add_number("--cpuid-0x15.eax", config.cpuid_0x15_eax, UINT32_MAX,
             "The TSC:crystal ratio's denominator");
  add_number("--cpuid-0x15.ebx", config.cpuid_0x15_ebx, UINT32_MAX,
             "The TSC:crystal ratio's numerator");
}

// A subcommand whose Settings, which have a member `input`, are filled in and then given to `run`.
template <class Settings>
Subcommand add_decoding(CLI::App& app, const std::string& name, const std::string& summary,
                        void (*add_options)(CLI::App&, Settings&),
                        int (*run)(const Program&, const Settings&)) {
  const auto settings = std::make_shared<Settings>();
  CLI::App& options = *app.add_subcommand(name, summary);
  add_options(options, *settings);
  add_input_options(options, settings->input);
  return {&options, [settings, run](const Program& program) { return run(program, *settings); }};
}

// Makes a Failure of `parse` a complaint about the command line.
template <class Parse>
auto checked(Parse parse) {
  return [parse](const std::string& text) {
    try {
      parse(text);
    } catch (const Failure& failure) {
      throw CLI::ValidationError(failure.what());
    }
  };
}

void add_info_options(CLI::App& options, InfoSettings& settings) {
  options.add_flag("--buffers", settings.buffers, "List the buffers of each queue");
}

void add_script_options(CLI::App& options, script::Settings& settings) {
  const auto set_itrace = [&](std::string_view text) {
    if (!text.empty()) settings.itrace = script::Itrace::parse(text);
  };
  options.add_option("--itrace", "What to print, in perf's letters (cepwxoI)")
      ->each(checked(set_itrace))
      ->expected(0, 1)
      ->type_name("LETTERS");
  options.add_option("-F,--fields", "The fields to print; +FIELD and -FIELD change the default")
      ->each(checked([&](std::string_view text) { settings.fields.choose(text); }))
      ->take_all()
      ->type_name("FIELD,...");
  options.add_flag("--ns", settings.nanoseconds, "Print times with nine decimals");
  options.add_flag("--json", settings.json, "Print JSON Lines");
  options.add_flag("-f,--force")
      ->description("Does nothing; perf script needs it for another user's file");
  options.footer(
      "Letters: b branches, c calls, r returns, iN[i|t|ns|us|ms] instructions, e[-o][-l] errors,\n"
      "  x transactions, w PTWRITE, p power, o PEBS, I events, Z timeless, q and qq quick.\n"
      "Fields: " +
      script::field_names() + ".");
}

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

void add_selection_options(CLI::App& options, calls::Settings& settings) {
  options
      .add_option("-f,--function", settings.functions,
                  "Only calls of NAME, and their callees; * matches anything")
      ->allow_extra_args(false)
      ->type_name("NAME");
  options.add_option("-d,--depth", settings.depth, "Only the top N levels")
      ->check(CLI::Range(uint32_t{1}, UINT32_MAX).description(""))
      ->type_name("N");
  options.add_option("-t,--tid", settings.tids, "Only these threads")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("TID,...");
  const std::map<std::string, uint64_t> units = {
      {"ns", 1}, {"us", 1000}, {"ms", 1'000'000}, {"s", 1'000'000'000}};
  options
      .add_option("--min-duration", settings.min_duration,
                  "Only calls that last this long, such as 5us")
      ->transform(CLI::AsNumberWithUnit(units).description(""))
      ->type_name("TIME");
  options.add_flag("--instructions", settings.instructions, "Count instructions in place of time");
}

void add_calls_options(CLI::App& options, calls::TreeSettings& settings) {
  add_selection_options(options, settings);
  options.add_flag("-m,--merge", settings.merge, "Add up the calls that have the same callers");
}

void add_export_options(CLI::App& options, calls::ExportSettings& settings) {
  using enum calls::ExportSettings::Format;
  add_choice(options, "--format", settings.format, "A timeline for Perfetto, or stacks",
             {{"json", json}, {"folded", folded}});
  options.add_option("-o,--output", settings.output, "The file to write (standard output)")
      ->type_name("FILE");
  add_selection_options(options, settings);
}

using Format = counts::ReportSettings::Format;

void add_lcov_options(CLI::App& options, counts::ReportSettings& report) {
  options.add_flag("--all-sources", report.all_sources,
                   "In lcov, keep source files that this machine lacks");
}

void add_grouping_options(CLI::App& options, counts::ReportSettings& report) {
  using enum counts::ReportSettings::Grouping;
  add_choice(options, "--by", report.by, "What a row of the profile is",
             {{"function", function}, {"file", file}, {"library", library}});
  options
      .add_flag_callback(
          "--json", [&report] { report.format = Format::json; }, "Short for --format json")
      ->excludes("--format");
}

void add_output_option(CLI::App& options, counts::ReportSettings& report) {
  options.add_option("-o,--output", report.output, "Write to FILE, not to standard output")
      ->type_name("FILE");
}

void add_counting_options(CLI::App& options, counts::CountSettings& settings) {
  add_output_option(options, settings.report);
  options.add_option("-j,--jobs", settings.jobs, "How many threads to use (one for each core)")
      ->check(CLI::Range(1, IPTNG_MAX_THREADS).description(""))
      ->type_name("N");
  options.add_option("--shard", "Count part K of N, from 1, and write it for iptng merge")
      ->each(checked([&](std::string_view text) { settings.shard = counts::Part::parse(text); }))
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
             {{"table", Format::table}, {"json", Format::json}});
  add_grouping_options(options, settings.report);
  add_counting_options(options, settings);
}

Subcommand add_merge(CLI::App& app) {
  const auto settings = std::make_shared<counts::MergeSettings>();
  CLI::App& options = *app.add_subcommand("merge", "Sum shards, of one run or of several.");
  options.add_option("shards", settings->shards, "Files from --shard; - is a pipe")
      ->required()
      ->type_name("FILE");
  add_choice(options, "--format", settings->report.format, "What to write; profile is table",
             {{"edges", Format::edges},
              {"lcov", Format::lcov},
              {"table", Format::table},
              {"profile", Format::table},
              {"json", Format::json}});
  add_lcov_options(options, settings->report);
  add_grouping_options(options, settings->report);
  add_output_option(options, settings->report);
  add_code_options(options, settings->input);
  options
      .add_flag("--skip-binaries", settings->skip_binaries,
                "Do without the binaries that are missing or have changed")
      ->group("Input");
  return {&options,
          [settings](const Program& program) { return counts::run_merge(program, *settings); }};
}

int exit_status = 0;

void dispatch(const Program& program) {
  CLI::App app("Work with Intel Processor Trace recordings.", "iptng");
  app.set_version_flag("--version", "iptng " IPTNG_VERSION);
  app.require_subcommand(1);
  const std::array subcommands = {
      add_record(app),
      add_decoding(app, "info", "Show what was recorded, and which binaries are found.",
                   add_info_options, run_info),
      add_decoding(app, "script", "List branches, instructions and events, as perf script does.",
                   add_script_options, script::run),
      add_decoding(app, "calls", "Show each thread's tree of calls, with durations.",
                   add_calls_options, calls::print_tree),
      add_decoding(app, "export", "Write a timeline for Perfetto, or stacks for flame graphs.",
                   add_export_options, calls::export_calls),
      add_decoding(app, "coverage", "Count every edge, or every source line and branch.",
                   add_coverage_options, counts::run_count),
      add_decoding(app, "profile", "Count instructions and calls by function, file or library.",
                   add_profile_options, counts::run_count),
      add_merge(app),
  };

  try {
    app.parse(std::vector<std::string>(program.arguments.rbegin(), program.arguments.rend()));
  } catch (const CLI::ParseError& error) {
    exit_status = app.exit(error) == 0 ? 0 : 2;
    return;
  }
  for (const Subcommand& subcommand : subcommands) {
    if (subcommand.options->parsed()) exit_status = subcommand.run(program);
  }
}

}  // namespace
}  // namespace iptng::tools

int main(int argc, char** argv) {
  const int failure = iptng::tools::run_program(argc, argv, iptng::tools::dispatch);
  return failure != 0 ? failure : iptng::tools::exit_status;
}
