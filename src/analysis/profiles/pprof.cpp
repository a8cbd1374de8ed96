// pprof's profile.proto. A location is a source line with the inlined calls that lead to it.
#include <protozero/pbf_writer.hpp>

#include "analysis/profiles/viewer_formats.hpp"

namespace iptng::analysis::profiles {
namespace {

using protozero::pbf_writer;

// The numbers of the fields, by message.
namespace pprof {
namespace profile {
enum : uint32_t {
  column = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  text = 6,
  default_column = 14
};
}
namespace column {
enum : uint32_t { name = 1, unit = 2 };
}
namespace sample {
enum : uint32_t { locations = 1, values = 2 };
}
namespace mapping {
enum : uint32_t {
  id = 1,
  path = 5,
  build_id = 6,
  has_functions = 7,
  has_files = 8,
  has_lines = 9,
  has_inlined = 10
};
}
namespace location {
enum : uint32_t { id = 1, mapping = 2, line = 4, line_function = 1, line_number = 2 };
}
namespace function {
enum : uint32_t { id = 1, name = 2, symbol = 3, file = 4, first_line = 5 };
}
}  // namespace pprof

class PprofWriter {
 public:
  PprofWriter(const StackCosts& costs, calls::TimeUnit unit, const Sink& sink)
      : costs_(costs), unit_(unit), sink_(sink) {}

  void write() {
    text_id("");
    add_column("instructions", "count");
    if (unit_ == calls::TimeUnit::nanoseconds) add_column("time", "nanoseconds");
    if (unit_ == calls::TimeUnit::ticks) add_column("ticks", "count");
    profile_.add_uint64(pprof::profile::default_column, text_id("instructions"));
    add_mappings();

    const auto& stacks = costs_.stacks();
    tops_.resize(stacks.size());
    for (uint32_t index = 1; index < stacks.size(); ++index) {
      const StackCosts::Stack& stack = stacks[index];
      const bool is_function = costs_.frame_of(stack).kind == Origin::Kind::function;
      const Top& below = tops_[stack.parent];
      tops_[index] = {location_of(is_function ? 0 : below.location, stack.frame),
                      is_function ? stack.parent : below.caller};
      if (!stack.own.empty()) add_sample(index);
      if (bytes_.size() > flush_size) flush();
    }
    flush();
  }

 private:
  static constexpr size_t flush_size = 64 << 10;
  static constexpr size_t max_frames = 4096;  // The innermost. The file grows with their square.

  // The innermost real function of a stack.
  struct Top {
    uint32_t location = 0;
    uint32_t caller = StackCosts::root;
  };

  // A frame, within the location that has the rest of its real function.
  struct Location {
    uint32_t outer;
    uint32_t frame;
    bool is_written = false;
  };

  void flush() {
    sink_(bytes_);
    bytes_.clear();
  }

  uint64_t text_id(std::string_view text) {
    const auto [known, is_new] = texts_.try_emplace(std::string(text), texts_.size());
    if (is_new) profile_.add_string(pprof::profile::text, valid_utf8(text));
    return known->second;
  }

  // Takes the numbers of its fields with their values, since no text can be added inside it.
  void add_message(uint32_t kind, std::initializer_list<std::pair<uint32_t, uint64_t>> fields) {
    pbf_writer message(profile_, kind);
    for (const auto& [field, value] : fields) message.add_uint64(field, value);
  }

  void add_column(std::string_view name, std::string_view unit) {
    add_message(pprof::profile::column,
                {{pprof::column::name, text_id(name)}, {pprof::column::unit, text_id(unit)}});
  }

  // pprof takes the first for the program.
  void add_mappings() {
    std::map<const Dso*, uint64_t> instructions;
    for (size_t index = 1; index < costs_.stacks().size(); ++index) {
      const StackCosts::Stack& stack = costs_.stacks()[index];
      instructions[costs_.frame_of(stack).dso] += stack.own.instructions;
    }
    instructions.erase(nullptr);
    std::vector<std::pair<const Dso*, uint64_t>> order(instructions.begin(), instructions.end());
    std::ranges::sort(order, {}, [](const auto& each) {
      const std::string_view name = each.first->name;
      return std::tuple(is_library_name(name) || !name.starts_with('/'), ~each.second, name);
    });
    for (const auto& [dso, count] : order) {
      using namespace pprof::mapping;
      const uint64_t number = mappings_.size() + 1;
      mappings_[dso] = number;
      add_message(pprof::profile::mapping,
                  {{id, number},
                   {path, text_id(dso->name)},
                   {build_id, text_id(dso->binary ? dso->binary->build_id() : "")},
                   {has_functions, 1},
                   {has_files, 1},
                   {has_lines, 1},
                   {has_inlined, 1}});
    }
  }

  uint32_t location_of(uint32_t outer, uint32_t frame) {
    uint32_t& id = location_ids_.at(uint64_t{frame} + 1, outer);
    if (id == 0) {
      id = static_cast<uint32_t>(locations_.size());
      locations_.push_back({outer, frame});
    }
    return id;
  }

  // A function has one file, so one whose lines are in several is several.
  uint64_t function_id(uint32_t number, std::string_view file) {
    using namespace pprof::function;
    const Frame& frame = costs_.frames()[number];
    const auto [known, is_new] = functions_.try_emplace({number, file}, functions_.size() + 1);
    if (is_new) {
      add_message(pprof::profile::function, {{id, known->second},
                                             {name, text_id(frame.name)},
                                             {symbol, text_id(frame.symbol)},
                                             {pprof::function::file, text_id(file)},
                                             {first_line, frame.line}});
    }
    return known->second;
  }

  void add_location(uint32_t id) {
    std::vector<std::pair<uint64_t, uint32_t>> lines;
    const Frame* line = nullptr;
    for (uint32_t each = id; each != 0; each = locations_[each].outer) {
      const Frame& frame = costs_.frames()[locations_[each].frame];
      if (frame.kind == Origin::Kind::line) {
        line = &frame;
        continue;
      }
      lines.emplace_back(
          function_id(locations_[each].frame, line != nullptr ? line->file : frame.file),
          line != nullptr ? line->line : 0);
      line = nullptr;
    }
    pbf_writer location(profile_, pprof::profile::location);
    location.add_uint64(pprof::location::id, id);
    if (const Dso* const dso = costs_.frames()[locations_[id].frame].dso)
      location.add_uint64(pprof::location::mapping, mappings_[dso]);
    for (const auto& [function, number] : lines) {
      pbf_writer entry(location, pprof::location::line);
      entry.add_uint64(pprof::location::line_function, function);
      entry.add_uint32(pprof::location::line_number, number);
    }
  }

  void add_sample(uint32_t stack) {
    const Spent& own = costs_.stacks()[stack].own;
    ids_.clear();
    for (; stack != StackCosts::root && ids_.size() < max_frames; stack = tops_[stack].caller) {
      ids_.push_back(tops_[stack].location);
      if (!std::exchange(locations_[ids_.back()].is_written, true)) add_location(ids_.back());
    }
    const std::array values = {own.instructions, own.time};
    pbf_writer sample(profile_, pprof::profile::sample);
    sample.add_packed_uint32(pprof::sample::locations, ids_.begin(), ids_.end());
    sample.add_packed_uint64(pprof::sample::values, values.begin(),
                             values.end() - (unit_ == calls::TimeUnit::instructions ? 1 : 0));
  }

  const StackCosts& costs_;
  calls::TimeUnit unit_;
  const Sink& sink_;
  std::string bytes_;
  pbf_writer profile_{bytes_};

  std::unordered_map<std::string, uint64_t> texts_;
  std::map<const Dso*, uint64_t> mappings_;
  std::map<std::pair<uint32_t, std::string_view>, uint64_t> functions_;
  std::vector<Location> locations_{{0, 0}};  // By id.
  replay::PairTable<uint64_t, uint64_t, uint32_t> location_ids_;
  std::vector<Top> tops_;  // By stack.
  std::vector<uint32_t> ids_;
};

}  // namespace

void write_pprof(const StackCosts& costs, calls::TimeUnit unit, const Sink& sink) {
  PprofWriter(costs, unit, sink).write();
}

}  // namespace iptng::analysis::profiles
