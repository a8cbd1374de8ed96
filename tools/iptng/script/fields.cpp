#include "iptng/script/fields.hpp"

#include <algorithm>
#include <span>

#include "common/program.hpp"

namespace iptng::tools::script {
namespace {

// By bit, and by EventClass.
constexpr std::array<std::string_view, 27> all_names = {
    "comm",    "pid",     "tid",        "cpu",        "time",        "period",        "event",
    "flags",   "synth",   "addr",       "ip",         "sym",         "symoff",        "dso",
    "srcline", "insnlen", "insn",       "disasm",     "misc",        "srccode",       "callindent",
    "ipc",     "brstack", "brstacksym", "brstackoff", "brstackinsn", "brstackinsnlen"};
constexpr std::array<std::string_view, 6> class_names = {"hw",  "sw",    "trace",
                                                         "raw", "break", "synth"};

Fields field_named(std::string_view name) {
  const auto found = std::ranges::find(all_names, name);
  if (found == all_names.end()) fail("there is no field '{}'; use {}", name, field_names());
  return Fields{1} << (found - all_names.begin());
}

struct Request {
  Fields listed = 0;
  Fields added = 0;
  Fields removed = 0;
};

Request parse(std::string_view text) {
  Request request;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(','));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (word.starts_with('+')) {
      request.added |= field_named(word.substr(1));
    } else if (word.starts_with('-')) {
      request.removed |= field_named(word.substr(1));
    } else if (!word.empty()) {
      request.listed |= field_named(word);
    }
  }
  if (request.listed != 0 && (request.added | request.removed) != 0) {
    fail("give either a list of fields, or changes with + and -");
  }
  if ((request.listed & (field::sym | field::symoff)) == field::symoff) fail("symoff needs sym");
  if ((request.listed & (field::ip | field::srcline)) == field::srcline) fail("srcline needs ip");
  if ((request.listed & (field::ip | field::srccode)) == field::srccode) fail("srccode needs ip");
  return request;
}

}  // namespace

std::string field_names() {
  std::string text;
  for (const std::string_view name : all_names) text.append(text.empty() ? "" : ",").append(name);
  return text;
}

void FieldChoice::choose(std::string_view text) {
  std::span<Change> chosen = changes_;
  if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
    const auto found = std::ranges::find(class_names, text.substr(0, colon));
    if (found == class_names.end()) {
      fail("there is no class '{}'; use hw, sw, trace, raw, break or synth", text.substr(0, colon));
    }
    chosen = chosen.subspan(static_cast<size_t>(found - class_names.begin()), 1);
    text.remove_prefix(colon + 1);
  } else if (text.empty()) {
    fail("name at least one field");
  }

  const auto [listed, added, removed] = parse(text);
  const bool is_list = (added | removed) == 0;
  for (Change& change : chosen) {
    if (is_list) change = {.list = listed};
    change.added = (change.added & ~removed) | added;
    change.removed = (change.removed & ~added) | removed;
    change.customised |= is_list || (added | removed) != field::flags;
  }
}

Fields FieldChoice::fields(EventClass kind, Fields usual) const {
  const Change& change = of(kind);
  return (change.list.value_or(usual) | change.added) & ~change.removed;
}

}  // namespace iptng::tools::script
