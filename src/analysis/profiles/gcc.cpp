// The AutoFDO file of GCC 12: a table of names, the functions, and an empty table of modules.
#include "analysis/profiles/compiler_formats.hpp"
#include "analysis/profiles/sample_profile.hpp"

namespace iptng::analysis::profiles {
namespace {

// Little-endian.
template <size_t size>
void put_number(std::string& bytes, uint64_t number) {
  for (size_t index = 0; index < size; ++index) bytes += static_cast<char>(number >> 8 * index);
}

class AutoFdoWriter {
 public:
  std::string file_of(const SampleProfile& profile) {
    constexpr uint32_t magic = 0x67636461;
    constexpr uint32_t version = 2;
    constexpr uint32_t names_tag = 0xaa000000;
    constexpr uint32_t functions_tag = 0xac000000;
    constexpr uint32_t modules_tag = 0xae000000;

    index_of("");  // GCC takes index 0 for no name.
    for (const auto& [name, function] : profile) {
      put_number<8>(functions_, function.entries);
      put_instance(name, function);
    }
    std::string file;
    for (const uint32_t word : {magic, version, 0U}) put_number<4>(file, word);
    const auto put_section = [&](uint32_t tag, size_t count, const std::string& items) {
      for (const size_t word : {size_t{tag}, 4 + items.size(), count}) put_number<4>(file, word);
      file += items;
    };
    put_section(names_tag, indices_.size(), names_);
    put_section(functions_tag, profile.size(), functions_);
    put_section(modules_tag, 0, "");
    return file;
  }

 private:
  size_t index_of(const std::string& name) {
    const auto [known, is_new] = indices_.try_emplace(name, indices_.size());
    if (is_new) {
      put_number<4>(names_, name.size() + 1);
      names_.append(name).push_back('\0');
    }
    return known->second;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the reader of DWARF bounds the nesting.
  void put_instance(const std::string& name, const Instance& instance) {
    constexpr uint32_t indirect_call = 7;
    for (const size_t word : {index_of(name), instance.lines.size(), instance.inlined.size()})
      put_number<4>(functions_, word);
    for (const auto& [position, line] : instance.lines) {
      put_number<4>(functions_, position.line << 16);
      put_number<4>(functions_, line.targets.size());
      put_number<8>(functions_, line.count);
      for (const auto& [target, count] : line.targets) {
        put_number<4>(functions_, indirect_call);
        put_number<8>(functions_, index_of(target));
        put_number<8>(functions_, count);
      }
    }
    for (const auto& [call, callee] : instance.inlined) {
      put_number<4>(functions_, call.first.line << 16);
      put_instance(call.second, callee);
    }
  }

  std::map<std::string, size_t> indices_;
  std::string names_;
  std::string functions_;
};

}  // namespace

std::string gcc_profile(counts::Code& code) {
  return AutoFdoWriter().file_of(make_sample_profile(code, Compiler::gcc));
}

}  // namespace iptng::analysis::profiles
