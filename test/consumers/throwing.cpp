// A C++ program for the static library, which has a C++ runtime of its own. It prints what
// examples/decode.c does, once it has seen an exception of its own pass through the library.
//
//     throwing --count TRACE FILE:0:SIZE:0x1000
#include <intel-pt.h>
#include <iptng/bulk.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

int refuse(uint8_t*, size_t, const pt_asid*, uint64_t, void*) {
  throw std::out_of_range("no code");
}

// The counter catches the exception on the thread that called back, and throws it again on ours.
uint64_t count_instructions(pt_image* image, const pt_config& config) {
  iptng_counter_params params{};
  params.size = sizeof params;
  params.image = image;
  params.threads = 2;
  iptng_counter* const counter = iptng_counter_alloc(&params);
  iptng_totals totals{};
  try {
    iptng_counter_add(counter, &config, nullptr);
    iptng_counter_totals(counter, &totals, sizeof totals);
  } catch (...) {
    iptng_counter_free(counter);
    throw;
  }
  iptng_counter_free(counter);
  return totals.instructions;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  std::ifstream file(argv[2], std::ios::binary);
  std::vector<uint8_t> trace(std::istreambuf_iterator<char>(file), {});
  pt_config config;
  pt_config_init(&config);
  config.begin = trace.data();
  config.end = trace.data() + trace.size();

  pt_image* const image = pt_image_alloc(nullptr);
  pt_image_set_callback(image, refuse, nullptr);
  try {
    count_instructions(image, config);
    return 1;
  } catch (const std::out_of_range&) {
    if (std::uncaught_exceptions() != 0) return 1;
  }

  const std::string section = argv[3];
  pt_image_add_file(image, section.substr(0, section.find(':')).c_str(), 0, UINT64_MAX, nullptr,
                    0x1000);
  std::cout << count_instructions(image, config) << " instructions\n";
  pt_image_free(image);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
