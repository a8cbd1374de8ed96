// pttc's own parsers: of a source and its directives, and of the map that yasm would have written.
// yasm runs only to make the seeds.
#include "common/program.hpp"
#include "folder.hpp"
#include "pttc/compiler.hpp"
#include "pttc/source.hpp"
#include "pttc/text.hpp"
#include "support/process.hpp"

namespace iptng::fuzz {
namespace {

bool may_include_from_elsewhere(std::string_view source) {
  while (!source.empty()) {
    const std::string line = pttc::lower(pttc::take_line(source));
    if (line.find("include") != std::string::npos && line.find('/') != std::string::npos) {
      return true;
    }
  }
  return false;
}

// Only the tables that pttc reads, to keep the seeds short.
Bytes map_of(const std::string& source) {
  const std::string map = folder() + "map";
  const std::string path = put_file("source", bytes_of("[map brief symbols]\n" + source));
  require(run({IPTNG_YASM, path, "-o", folder() + "image", "--mapfile=" + map}).status == 0,
          "yasm assembles the seeds");
  return bytes_of(read_file(map));
}

}  // namespace

std::vector<Bytes> seeds() {
  std::vector<Bytes> seeds = {bytes_of(std::string("%if 1\n%endif\n%include \"header\"\n"))};
  for (const auto& file : std::filesystem::directory_iterator(IPTNG_CASES)) {
    if (file.path().extension() != ".ptt") continue;
    const std::string source = read_file(file.path());
    seeds.push_back(join({bytes_of(source), map_of(source)}));
  }
  return seeds;
}

void check(Input input) {
  [[maybe_unused]] static const std::string header = put_file(
      "header", bytes_of(std::string("; @pt psb()\n%rep 2\n%include \"header\"\n%endrep\n")));
  const Bytes source = input.part();
  if (may_include_from_elsewhere(as_text(source))) return;
  try {
    // The file is emptied again, since yasm would have refused one that includes itself.
    const std::string path = put_file("source", source);
    const std::string text = pttc::read_text(path);
    put_file("source", {});
    const pttc::Assembly assembly{"", "", pttc::parse_map(as_text(input.part())), true};
    for (const pttc::File& file : pttc::compile(path, text, assembly, {}).files) {
      require(file.name.starts_with("source"), "every file is named after the source");
      require(file.name.find('/') == std::string::npos, "every file goes to the current folder");
    }
  } catch (const pttc::Diagnostic& mistake) {
    require(mistake.text.starts_with(folder()), "a mistake is reported with its place");
  } catch (const tools::Failure& failure) {
    require(*failure.what() != '\0', "a failure has a message");
  }
}

}  // namespace iptng::fuzz
