#include "iptng/common_options.hpp"

#include <iptng/bulk.h>

#include "common/values.hpp"
#include "iptng/option_values.hpp"

namespace iptng::tools {
namespace {

// As in ptxed.
void add_filter_options(CLI::App& options, pt_conf_addr_filter& filter,
                        const std::function<CLI::Option*(CLI::Option*)>& describe) {
  const std::array bounds = {&filter.addr0_a, &filter.addr0_b, &filter.addr1_a, &filter.addr1_b,
                             &filter.addr2_a, &filter.addr2_b, &filter.addr3_a, &filter.addr3_b};
  for (size_t n = 0; n < bounds.size() / 2; ++n) {
    const auto add = [&](std::string_view part, uint64_t most, const std::string& help, auto take) {
      const std::string name = fmt::format("--filter-addr{}_{}", n, part);
      const auto set = [=](const std::string& text) {
        const auto number = parse_number(text);
        if (number && *number <= most) return take(*number);
        throw CLI::ValidationError(name,
                                   fmt::format("'{}' is not a number from 0 to {:#x}", text, most));
      };
      auto* const option =
          describe(options.add_option_function<std::string>(name, set, help)->type_name("N"));
      if (n != 0) option->group("");
    };
    add("cfg", 15, "Address filter 0 (to 3, or --filter:addr0_cfg): 1 traced, 2 stopped",
        [&filter, n](uint64_t kind) { filter.config.addr_cfg |= kind << (4 * n); });
    add("a", UINT64_MAX, "Its first address",
        [first = bounds[2 * n]](uint64_t at) { *first = at; });
    add("b", UINT64_MAX, "Its last address",
        [last = bounds[2 * n + 1]](uint64_t at) { *last = at; });
  }
}

}  // namespace

void add_code_options(CLI::App& options, InputSettings& input) {
  options.add_option("--symfs", input.symfs, "Look for the recorded binaries under DIR")
      ->type_name("DIR")
      ->group("Input");
  options.add_option("--buildid-dir", input.build_id_dir, "The build-id cache (~/.debug)")
      ->type_name("DIR")
      ->group("Input");
  options.add_flag("--strict", input.strict, "Fail if there are decode errors")->group("Input");
}

CLI::Option* add_recording_options(CLI::App& options, InputSettings& input) {
  auto* const file =
      options
          .add_option("-i,--input", input.file,
                      "A perf.data file, directory or archive; - is a pipe (perf.data)")
          ->type_name("FILE")
          ->group("Input");
  add_code_options(options, input);
  options.add_flag("-q,--quiet", input.quiet, "Show no progress")->group("Input");
  return file;
}

void add_input_options(CLI::App& options, InputSettings& input, std::set<int32_t>* cpus) {
  const auto add = [&](const std::string& name, auto& target, const std::string& type,
                       const std::string& help) {
    return options.add_option(name, target, help)->type_name(type)->group("Input");
  };
  auto* const file = add_recording_options(options, input);

  const std::string raw = "A raw trace, in place of perf.data";
  auto* const trace = add("--pt", input.raw_trace, "FILE", "The trace; - is a pipe");
  trace->excludes(file)->group(raw);
  const auto describe = [&](CLI::Option* option) { return option->needs(trace)->group(raw); };
  describe(add("--sections", input.section_lists, "LIST",
               "Its code: a file with lines of FILE:OFFSET:SIZE:ADDRESS"))
      ->allow_extra_args(false);

  pt_config& config = input.recording;
  const auto set_cpu = [&config, trace, cpus](std::string_view text) {
    const auto processor = parse_cpu(text);
    if (trace->count() != 0) {
      if (!processor) fail("expected FAMILY/MODEL[/STEPPING] or none");
      config.cpu = *processor;
    } else if (processor || cpus == nullptr) {
      throw CLI::RequiresError("--cpu", "--pt");
    } else {
      add_cpus(text, *cpus);
    }
  };
  options.add_option("--cpu")
      ->description(cpus != nullptr ? "The processor. Without --pt, as -C" : "The processor")
      ->each(checked(set_cpu))
      ->take_all()
      ->type_name("F/M[/S]")
      ->group(raw);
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
  add_filter_options(options, config.addr_filter, describe);
}

CLI::Option* add_function_option(CLI::App& options, std::vector<std::string>& patterns,
                                 const std::string& help) {
  return options.add_option("-f,--function", patterns, help + "; * matches anything")
      ->allow_extra_args(false)
      ->type_name("NAME");
}

void add_output_option(CLI::App& options, std::string& output) {
  options.add_option("-o,--output", output, "Write to FILE, not to standard output")
      ->type_name("FILE");
}

void add_replay_options(CLI::App& options, SessionSettings& settings) {
  add_output_option(options, settings.output);
  options.add_option("-j,--jobs", settings.jobs, "How many threads to use (one for each core)")
      ->check(CLI::Range(1, IPTNG_MAX_THREADS).description(""))
      ->type_name("N");
  options.add_flag("--stats", settings.stats, "Say where the time went, on standard error");

  const std::string group = "What part of the trace";
  auto* const time =
      options.add_option("--time", "In seconds as START,END, or as 10%/2 or 0%-10%")
          ->each(checked([&](std::string_view text) { settings.time = TimeOption::parse(text); }))
          ->type_name("RANGES")
          ->group(group);
  options.add_option("--last", "Only so long before its end, such as 1.5ms")
      ->each(checked([&](std::string_view text) { settings.last = parse_duration(text); }))
      ->excludes(time)
      ->type_name("DURATION")
      ->group(group);
  replay::Selection& selection = settings.selection;
  for (const auto& [name, ids, help] :
       {std::tuple("-t,--tid", &selection.tids, "Only these threads"),
        std::tuple("--pid", &selection.pids, "Only these processes")}) {
    options.add_option(name)
        ->description(help)
        ->each(checked([ids = ids](std::string_view text) { add_ids(text, *ids); }))
        ->take_all()
        ->type_name("ID,...")
        ->group(group);
  }
  options.add_option("-C", "Only these cpus, such as 0,2-3")
      ->each(checked([&](std::string_view text) { add_cpus(text, selection.cpus); }))
      ->take_all()
      ->type_name("CPUS")
      ->group(group);
}

void add_session_options(CLI::App& options, SessionSettings& settings) {
  add_replay_options(options, settings);
  add_input_options(options, settings.input, &settings.selection.cpus);
}

}  // namespace iptng::tools
