// Holds the counter against a plain tally from pt_insn_next(), on a trace in a file.
#include <filesystem>
#include <fstream>

#include "common/trace.hpp"
#include "support/counts.hpp"

namespace iptng::test {
namespace {

using tools::fail;

// "FILE:OFFSET:SIZE:ADDRESS"
void add_section(pt_image* image, const std::filesystem::path& folder, std::string_view text) {
  const tools::Numbered address(text);
  const tools::Numbered size(address.name);
  const tools::Numbered offset(size.name);
  if (!offset.number) fail("{}: expected FILE:OFFSET:SIZE:ADDRESS", text);
  const int status = pt_image_add_file(image, (folder / offset.name).c_str(), *offset.number,
                                       *size.number, nullptr, *address.number);
  if (status < 0) fail("{}: {}", text, tools::error_text(status));
}

void add_sections(pt_image* image, const std::filesystem::path& list) {
  std::ifstream lines(list);
  if (!lines) tools::fail_with_errno("open", list.string());
  for (std::string line; lines >> line;) add_section(image, list.parent_path(), line);
}

void print_edges(const Counts& counts) {
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> sums;
  for (const auto& [edge, count] : counts.edges) {
    sums[{std::get<1>(edge), std::get<2>(edge)}] += count;
  }
  for (const auto& [ends, count] : sums)
    fmt::print("{:x} {:x} {}\n", ends.first, ends.second, count);
}

void compare(const Counts& expected, const pt_config& config, pt_image* image, uint64_t parts) {
  const auto check = [&](const std::string& what, const Counts& counts) {
    if (counts != expected) fail("{}: {}", what, expected.difference(counts));
  };
  for (const uint32_t threads : {1U, 2U, 7U}) {
    Counter counter(image, threads);
    check(fmt::format("{} threads", threads), counter.add(config).counts());
    check(fmt::format("{} threads, warm", threads), counter.reset().add(config).counts());
  }
  check(fmt::format("{} parts", parts), Counter(image).sum_of_parts(config, parts));
}

void run(const tools::Program& program) {
  const tools::Owned<pt_image, pt_image_free> image(pt_image_alloc(nullptr));
  pt_config config;
  pt_config_init(&config);
  std::string path;
  uint64_t parts = 5;
  bool print = false;

  tools::Options options(program, "--pt FILE [OPTION]...",
                         "Compares the counter with a tally from pt_insn_next().");
  options.value("--pt FILE", "a raw trace", [&](std::string_view text) { path = text; });
  options.value("--section FILE:OFFSET:SIZE:ADDRESS", "its code",
                [&](std::string_view text) { add_section(image.get(), {}, text); });
  options.value("--sections FILE", "a list of those",
                [&](std::string_view text) { add_sections(image.get(), text); });
  options.number("--parts N", "how many parts to add up; 5 by default", parts);
  options.flag("--print", "print the tally as FROM TO COUNT, and compare nothing", print);
  tools::add_recording_options(options, config);
  options.number("--filter:addr0_cfg N", "the first address filter's kind",
                 config.addr_filter.config.addr_cfg, 15);
  options.number("--filter:addr0_a N", "its start", config.addr_filter.addr0_a);
  options.number("--filter:addr0_b N", "its end", config.addr_filter.addr0_b);
  if (!options.parse([](std::string_view text) { fail("{}: not an option", text); })) return;
  if (tools::find_errata(config) < 0) program.warn("no errata are known for that processor");

  const tools::Trace trace({path});
  config = trace.config(config);
  const Counts expected = tally_instructions(config, image.get());
  if (print) return print_edges(expected);
  compare(expected, config, image.get(), parts);
  fmt::print("{} edges, {} blocks, {} errors and gaps\n", expected.edges.size(),
             expected.blocks.size(), expected.problems.size());
}

}  // namespace
}  // namespace iptng::test

int main(int argc, char** argv) { return iptng::tools::run_program(argc, argv, iptng::test::run); }
