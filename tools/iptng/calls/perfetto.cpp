// A timeline as Perfetto's track events.
//
// Each thread is one sequence of packets. Its first makes the thread's track the default, and sets
// up a clock whose times are differences. A name is sent once, and is a number from then on. So the
// begin and the end of a call take about 25 bytes together.
#include <protozero/pbf_writer.hpp>

#include "analysis/text.hpp"
#include "iptng/calls/viewer.hpp"

namespace iptng::tools::calls {
namespace {

using protozero::pbf_writer;

// The numbers of the fields, by message.
namespace proto {
constexpr uint32_t trace_packet = 1;
namespace packet {
enum : uint32_t {
  clock_snapshot = 6,
  time = 8,
  sequence = 10,
  event = 11,
  interned = 12,
  flags = 13,
  clock = 58,
  defaults = 59,
  track = 60
};
}
namespace track {
enum : uint32_t {
  uuid = 1,
  process = 3,
  thread = 4,
  pid = 1,
  tid = 2,
  thread_name = 5,
  process_name = 6
};
}
namespace event {
enum : uint32_t { type = 9, name_id = 10, track = 11 };
enum Type : uint8_t { begin = 1, end = 2, instant = 3 };
}  // namespace event
namespace interned {
enum : uint32_t { event_name = 2, id = 1, text = 2 };
}
namespace snapshot {
enum : uint32_t { clock = 1, id = 1, time = 2, is_incremental = 3 };
}
constexpr uint32_t resets_state = 1;
constexpr uint32_t boot_clock = 6;
constexpr uint32_t own_clock = 64;
}  // namespace proto

class PerfettoWriter final : public Writer {
 public:
  PerfettoWriter(Output& output, TimeUnit unit)
      : output_(output), scale_(unit == TimeUnit::instructions ? 1000 : 1) {}

  void start_thread(const Thread& thread) override {
    ++sequence_;
    names_.emplace();
    name_count_ = 0;
    time_ = 0;
    const auto [pid, tid] = viewer_ids_.of(thread);
    const uint64_t uuid = 2 * uint64_t{sequence_};
    start_sequence(uuid);
    if (names_process(thread)) describe_track(uuid + 1, pid, std::nullopt, process_title(thread));
    describe_track(uuid, pid, tid, thread_title(thread));
    pass_on();
  }

  void write(const Call& call) override {
    end_calls(call.depth);
    uint32_t& id = names_->at(call.name, 0);
    if (id == 0) [[unlikely]]
      intern(id = ++name_count_, *call.name);
    write_event(call.start, proto::event::begin, id);
    if (is_gap(call.name)) [[unlikely]]  // It may be too short to be seen.
      write_event(call.start, proto::event::instant, id);
    ends_.push_back(call.start + call.duration);
  }

  void end_thread() override { end_calls(0); }

 private:
  void start_sequence(uint64_t uuid) {
    pbf_writer trace(bytes_);
    pbf_writer packet(trace, proto::trace_packet);
    packet.add_uint32(proto::packet::sequence, sequence_);
    packet.add_uint32(proto::packet::flags, proto::resets_state);
    {
      pbf_writer defaults(packet, proto::packet::defaults);
      defaults.add_uint32(proto::packet::clock, proto::own_clock);
      pbf_writer(defaults, proto::packet::event).add_uint64(proto::event::track, uuid);
    }
    pbf_writer snapshot(packet, proto::packet::clock_snapshot);
    for (const uint32_t id : {proto::boot_clock, proto::own_clock}) {
      pbf_writer clock(snapshot, proto::snapshot::clock);
      clock.add_uint32(proto::snapshot::id, id);
      clock.add_uint64(proto::snapshot::time, 0);
      if (id == proto::own_clock) clock.add_bool(proto::snapshot::is_incremental, true);
    }
  }

  void describe_track(uint64_t uuid, int32_t pid, std::optional<int32_t> tid,
                      const std::string& name) {
    pbf_writer trace(bytes_);
    pbf_writer packet(trace, proto::trace_packet);
    packet.add_uint32(proto::packet::sequence, sequence_);
    pbf_writer track(packet, proto::packet::track);
    track.add_uint64(proto::track::uuid, uuid);
    pbf_writer owner(track, tid ? proto::track::thread : proto::track::process);
    owner.add_int32(proto::track::pid, pid);
    if (tid) owner.add_int32(proto::track::tid, *tid);
    owner.add_string(tid ? proto::track::thread_name : proto::track::process_name,
                     analysis::valid_utf8(name));
  }

  void intern(uint32_t id, const std::string& name) {
    {
      pbf_writer trace(bytes_);
      pbf_writer packet(trace, proto::trace_packet);
      packet.add_uint32(proto::packet::sequence, sequence_);
      pbf_writer interned(packet, proto::packet::interned);
      pbf_writer entry(interned, proto::interned::event_name);
      entry.add_uint64(proto::interned::id, id);
      entry.add_string(proto::interned::text, analysis::valid_utf8(name));
    }
    pass_on();
  }

  void pass_on() {
    output_.write(bytes_);
    bytes_.clear();
  }

  void end_calls(size_t depth) {
    for (; ends_.size() > depth; ends_.pop_back()) write_event(ends_.back(), proto::event::end, 0);
  }

  // There are millions, and each is shorter than 128 bytes. So a length takes one byte, and is
  // filled in afterwards, where a pbf_writer would move the bytes behind it.
  void write_event(uint64_t time, proto::event::Type type, uint32_t name_id) {
    char* at = output_.begin_line();
    const auto put_varint = [&](uint64_t number) {
      at += protozero::add_varint_to_buffer(at, number);
    };
    const auto put_field = [&](uint32_t field, uint64_t number) {
      put_varint(field << 3);
      put_varint(number);
    };
    const auto put_message = [&](uint32_t field, auto put_fields) {
      put_varint(field << 3 | static_cast<uint32_t>(protozero::pbf_wire_type::length_delimited));
      char* const length = at++;
      put_fields();
      *length = static_cast<char>(at - length - 1);
    };
    time = std::max(time, time_);
    put_message(proto::trace_packet, [&] {
      put_field(proto::packet::time, (time - std::exchange(time_, time)) * scale_);
      put_field(proto::packet::sequence, sequence_);
      put_message(proto::packet::event, [&] {
        put_field(proto::event::type, type);
        if (name_id != 0) put_field(proto::event::name_id, name_id);
      });
    });
    output_.end_part(at);
  }

  Output& output_;
  uint64_t scale_;  // An instruction is shown as a microsecond, as in the JSON.
  ViewerIds viewer_ids_;
  std::string bytes_;

  // These are of the thread in hand.
  uint32_t sequence_ = 0;
  std::optional<replay::PairTable<Name, uint64_t, uint32_t>> names_;
  uint32_t name_count_ = 0;
  uint64_t time_ = 0;
  std::vector<uint64_t> ends_;  // Of the open calls.
};

}  // namespace

std::unique_ptr<Writer> make_perfetto_writer(Output& output, TimeUnit unit) {
  return std::make_unique<PerfettoWriter>(output, unit);
}

}  // namespace iptng::tools::calls
