#include "iptng/script/records.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "analysis/text.hpp"
#include "iptng/script/line.hpp"

namespace iptng::tools::script {
namespace {

using analysis::printable;

std::string ids_text(const perf::Thread& thread, char between = '/') {
  return fmt::format("{}{}{}", static_cast<int32_t>(thread.pid), between,
                     static_cast<int32_t>(thread.tid));
}

std::string task_text(const perf::Task& task) {
  return fmt::format("({}):({})", ids_text(task.thread, ':'), ids_text(task.parent, ':'));
}

std::string mapping_text(const perf::Header& header, const perf::Mmap& mmap) {
  const std::string range = fmt::format(" {}: [{}({}) @ {}", ids_text(mmap.thread),
                                        c_hex(mmap.addr), c_hex(mmap.len), c_hex(mmap.pgoff));
  if (!mmap.details) {
    return fmt::format("MMAP{}]: {} {}", range,
                       (header.misc & perf::misc_bit::mmap_data) != 0 ? 'r' : 'x',
                       printable(mmap.filename));
  }
  const perf::Mmap::Details& details = *mmap.details;
  const std::string identity = (header.misc & perf::misc_bit::mmap_build_id) != 0
                                   ? fmt::format("<{}>", perf::hex_of(mmap.build_id))
                                   : fmt::format("{:02x}:{:02x} {} {}", details.maj, details.min,
                                                 details.ino, details.ino_generation);
  const auto letter = [&](uint32_t right, char name) {
    return (details.prot & right) != 0 ? name : '-';
  };
  return fmt::format("MMAP2{} {}]: {}{}{}{} {}", range, identity, letter(PROT_READ, 'r'),
                     letter(PROT_WRITE, 'w'), letter(PROT_EXEC, 'x'),
                     (details.flags & MAP_SHARED) != 0 ? 's' : 'p', printable(mmap.filename));
}

std::string switch_text(const perf::Header& header, const perf::Switch& change) {
  const bool is_preempted = (header.misc & perf::misc_bit::switch_out_preempt) != 0;
  const std::string_view way = !change.out ? "IN" : is_preempted ? "OUT preempt" : "OUT";
  if (!change.other) return fmt::format("SWITCH {:11}", way);
  return fmt::format("SWITCH_CPU_WIDE {:11}  {} pid/tid: {:5}/{:<5}", way,
                     change.out ? "next" : "prev", static_cast<int32_t>(change.other->pid),
                     static_cast<int32_t>(change.other->tid));
}

std::string patch_text(perf::Fields in, analysis::Locator& locator) {
  constexpr size_t bytes_per_line = 16;
  const uint64_t address = in.u64();
  const std::array sizes = {in.u16(), in.u16()};
  std::string text = fmt::format("TEXT_POKE {:x} ", address);
  const analysis::Place place = locator.place(address);
  if (const symbols::Symbol* const symbol = locator.perfs_symbol(place)) {
    text += fmt::format("{}+{:#x}", printable(symbol->name()), place.offset - symbol->start);
  }
  text += fmt::format(" old len {} new len {}", sizes[0], sizes[1]);
  for (const auto& [label, size] : {std::pair("Old", sizes[0]), std::pair("New", sizes[1])}) {
    for (ByteSpan rest = in.bytes(size); !rest.empty();) {
      const ByteSpan part = rest.first(std::min(rest.size(), bytes_per_line));
      text += fmt::format("\n{:12}{} bytes: {:02x}", "", label, fmt::join(part, " "));
      rest = rest.subspan(part.size());
    }
  }
  return text;
}

std::string namespaces_text(perf::Fields in) {
  constexpr std::array<std::string_view, 7> names = {"net",  "uts", "ipc",   "pid",
                                                     "user", "mnt", "cgroup"};
  const perf::Thread thread = in.thread();
  const uint64_t count = in.u64();
  std::string text =
      fmt::format("NAMESPACES {} - nr_namespaces: {}\n\t\t[", ids_text(thread), count);
  for (size_t index = 0; index < count && in.has(2 * sizeof(uint64_t)); ++index) {
    if (index != 0) text += index % 4 == 0 ? ", \n\t\t " : ", ";
    const std::array device_and_inode = {in.u64(), in.u64()};
    text += fmt::format("{}/{}: {}/{}", index, index < names.size() ? names[index] : "UNKNOWN",
                        device_and_inode[0], c_hex(device_and_inode[1]));
  }
  return text + ']';
}

std::string text_behind_prefix(const recording::Entry& entry, analysis::Locator& locator) {
  if (const auto* const mmap = entry.as<perf::Mmap>()) return mapping_text(entry.header, *mmap);
  if (const auto* const change = entry.as<perf::Switch>())
    return switch_text(entry.header, *change);
  if (const auto* const fork = entry.as<perf::Fork>()) return "FORK" + task_text(*fork);
  if (const auto* const exit = entry.as<perf::Exit>()) return "EXIT" + task_text(*exit);
  if (const auto* const lost = entry.as<perf::Lost>())
    return fmt::format("LOST lost {}", lost->lost);
  if (const auto* const comm = entry.as<perf::Comm>()) {
    return fmt::format("COMM{}: {}:{}", comm->exec ? " exec" : "", printable(comm->comm),
                       ids_text(comm->thread));
  }

  // Decoding keeps only a part of these.
  perf::Fields in(entry.body);
  switch (entry.header.type) {
    case perf::RecordType::ksymbol: {
      const std::tuple fields{in.u64(), in.u32(), in.u16(), in.u16(), printable(in.name())};
      const auto& [address, size, type, flags, name] = fields;
      return fmt::format("KSYMBOL addr {:x} len {} type {} flags {:#x} name {}", address, size,
                         type, flags, name);
    }
    case perf::RecordType::bpf_event: {
      const auto [type, flags, id] = std::tuple{in.u16(), in.u16(), in.u32()};
      return fmt::format("BPF_EVENT type {}, flags {}, id {}", type, flags, id);
    }
    case perf::RecordType::cgroup: {
      const uint64_t id = in.u64();
      return fmt::format("CGROUP cgroup: {} {}", id, printable(in.name()));
    }
    case perf::RecordType::text_poke: return patch_text(in, locator);
    default: return namespaces_text(in);
  }
}

}  // namespace

std::string record_text(const recording::Entry& entry, analysis::Locator& locator) {
  return "PERF_RECORD_" + text_behind_prefix(entry, locator);
}

}  // namespace iptng::tools::script
