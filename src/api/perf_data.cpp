// The entry points of <iptng/perf-data.h>. They are part of libipt-sb.
#include <iptng/bulk.h>

#include <cstdio>

#include "api/reader.hpp"
#include "api/sized.hpp"

using namespace iptng::api;
using iptng::Failure;
using iptng::File;
using iptng::store_and_zero_excess;

struct iptng_perf : Reader {
  using Reader::Reader;

  std::array<char, 1024> message{};
  decltype(message) failure{};  // Why iptng_perf_next() has stopped early, if it has.
};

struct iptng_perf_cursor : Cursor {
  using Cursor::Cursor;

  std::array<char, 1024> message{};
};

namespace {

// Returns 0, or an error code with the cause in `message`.
template <class Action>
int guarded(std::span<char> message, Action action) {
  const auto say = [&](const char* text) {
    std::snprintf(message.data(), message.size(), "%s", text);
  };
  try {
    action();
    return 0;
  } catch (const Failure& failure) {
    say(failure.what());
    return -pte_bad_file;
  } catch (const std::bad_alloc&) {
    say("out of memory");
    return -pte_nomem;
  }
}

iptng_perf_options read_options(const iptng_perf_options* given) {
  constexpr uint32_t known_flags = (iptng_perf_period_in_ns << 1) - 1;
  const iptng_perf_options options = iptng::read_sized(given);
  if ((options.flags & ~known_flags) != 0 || options.period_type > iptng_period_mtc) {
    throw Failure("the options have an unknown flag or type of period");
  }
  const bool needs_period =
      options.period_type == iptng_period_instructions || options.period_type == iptng_period_ticks;
  if (needs_period && options.period == 0) throw Failure("the options have a period of 0");
  return options;
}

template <class Open>
iptng_perf* open_with(Open open, const iptng_perf_options* options, char* message, size_t size) {
  if (message == nullptr) size = 0;
  if (size != 0) *message = '\0';
  iptng_perf* perf = nullptr;
  (void)guarded({message, size}, [&] {
    const iptng_perf_options copy = read_options(options);
    perf = std::make_unique<iptng_perf>(open(), copy).release();
  });
  return perf;
}

int check_queue(const iptng_perf* perf, uint32_t queue, bool has_arguments) {
  if (perf == nullptr || !has_arguments) return -pte_invalid;
  return queue < perf->queues().all().size() ? 0 : -pte_eos;
}

// Runs `action` if the queue has an item of that index among its `items`.
template <class Action>
int with_item(iptng_perf* perf, uint32_t queue, Rows Queue::*items, uint64_t index,
              bool has_arguments, Action action) {
  if (const int status = check_queue(perf, queue, has_arguments); status < 0) return status;
  if (index >= (perf->queues().all()[queue].*items).count) return -pte_eos;
  return guarded(perf->message, action);
}

bool is_whole(const pt_config* config) {
  return config != nullptr && config->size >= sizeof *config;
}

}  // namespace

iptng_perf* iptng_perf_open(const char* path, const iptng_perf_options* options, char* message,
                            size_t message_size) {
  const auto open = [&] { return PerfInput::open(path != nullptr ? path : ""); };
  return open_with(open, options, message, message_size);
}

iptng_perf* iptng_perf_open_fd(int fd, const iptng_perf_options* options, char* message,
                               size_t message_size) {
  const auto open = [&] { return PerfInput{File::from_descriptor(fd, file_magic)}; };
  return open_with(open, options, message, message_size);
}

void iptng_perf_close(iptng_perf* perf) { delete perf; }

const char* iptng_perf_message(const iptng_perf* perf) {
  return perf != nullptr ? perf->message.data() : "";
}

const iptng_perf_info* iptng_perf_get_info(const iptng_perf* perf) {
  return perf != nullptr ? &perf->info : nullptr;
}

const iptng_perf_event* iptng_perf_get_event(const iptng_perf* perf, uint32_t index) {
  if (perf == nullptr || index >= perf->info.event_count) return nullptr;
  return &perf->recording.contents.events.all()[index];
}

uint64_t iptng_perf_tsc_to_time(const iptng_perf* perf, uint64_t tsc) {
  return perf != nullptr ? perf->recording.settings.clock.to_time(tsc) : 0;
}

const iptng_perf_binary* iptng_perf_get_binary(iptng_perf* perf, uint32_t index) {
  if (perf == nullptr || index >= perf->info.binary_count) return nullptr;
  const iptng_perf_binary* binary = nullptr;
  (void)guarded(perf->message, [&] { binary = &perf->recording.binaries.look_up(index); });
  return binary;
}

const iptng_perf_sample* iptng_perf_next(iptng_perf* perf) {
  if (perf == nullptr) return nullptr;
  const iptng_perf_sample* sample = nullptr;
  if (perf->failure[0] == '\0') (void)guarded(perf->failure, [&] { sample = perf->next(); });
  if (sample == nullptr) perf->message = perf->failure;
  return sample;
}

const iptng_perf_mapping* iptng_perf_find_mapping(iptng_perf* perf, uint64_t address) {
  if (perf == nullptr) return nullptr;
  const iptng_perf_mapping* mapping = nullptr;
  (void)guarded(perf->message, [&] { mapping = perf->find_mapping(address); });
  return mapping;
}

uint64_t iptng_perf_progress(const iptng_perf* perf) {
  return perf != nullptr ? perf->progress() : 0;
}

iptng_perf_cursor* iptng_perf_cursor_alloc(const iptng_perf* perf,
                                           const iptng_perf_cursor_params* params) {
  const iptng_perf_cursor_params given = iptng::read_sized(params);
  const iptng::replay::TimeRange range{given.first_time,
                                       given.last_time != 0 ? given.last_time : UINT64_MAX};
  if (perf == nullptr || (given.kinds & ~every_kind) != 0 || given.threads > IPTNG_MAX_THREADS ||
      range.first > range.last) {
    return nullptr;
  }
  iptng_perf_cursor* cursor = nullptr;
  (void)guarded({}, [&] {
    const uint32_t kinds = given.kinds != 0 ? given.kinds : every_kind;
    iptng::replay::Request request = perf->request();
    request.threads = given.threads;
    if (given.first_time != 0 || given.last_time != 0) request.selection.times = {range};
    cursor =
        std::make_unique<iptng_perf_cursor>(perf->recording, std::move(request), kinds).release();
  });
  return cursor;
}

void iptng_perf_cursor_free(iptng_perf_cursor* cursor) { delete cursor; }

int iptng_perf_cursor_read(iptng_perf_cursor* cursor, const iptng_perf_sample* const** samples) {
  if (cursor == nullptr || samples == nullptr) return -pte_invalid;
  *samples = nullptr;
  int count = 0;
  const int status = guarded(cursor->message, [&] {
    const auto batch = cursor->read();
    *samples = batch.data();
    count = static_cast<int>(batch.size());
  });
  return status < 0 ? status : count;
}

const char* iptng_perf_cursor_message(const iptng_perf_cursor* cursor) {
  return cursor != nullptr ? cursor->message.data() : "";
}

const iptng_perf_mapping* iptng_perf_cursor_find_mapping(const iptng_perf_cursor* cursor,
                                                         const iptng_perf_sample* sample,
                                                         uint64_t address) {
  if (cursor == nullptr || sample == nullptr) return nullptr;
  const iptng_perf_mapping* mapping = nullptr;
  (void)guarded({}, [&] { mapping = cursor->find_mapping(*sample, address); });
  return mapping;
}

const iptng_perf_queue* iptng_perf_get_queue(const iptng_perf* perf, uint32_t queue) {
  return check_queue(perf, queue, true) == 0 ? &perf->queues().all()[queue] : nullptr;
}

int iptng_perf_get_buffer(iptng_perf* perf, uint32_t queue, uint64_t index,
                          iptng_perf_buffer* buffer, size_t size) {
  return with_item(perf, queue, &Queue::buffers, index, buffer != nullptr, [&] {
    store_and_zero_excess(perf->describe_buffer(queue, index), buffer, size);
  });
}

int iptng_perf_load_buffer(iptng_perf* perf, uint32_t queue, uint64_t index,
                           iptng_perf_buffer* buffer, size_t size) {
  return with_item(perf, queue, &Queue::buffers, index, buffer != nullptr,
                   [&] { store_and_zero_excess(perf->load_buffer(queue, index), buffer, size); });
}

int iptng_perf_release(iptng_perf* perf, uint32_t queue) {
  const int status = check_queue(perf, queue, true);
  if (status == 0) perf->release(queue);
  return status;
}

int iptng_perf_get_stretch(iptng_perf* perf, uint32_t queue, uint64_t index,
                           iptng_perf_stretch* stretch, size_t size) {
  return with_item(perf, queue, &Queue::stretches, index, stretch != nullptr, [&] {
    const Queues& queues = perf->queues();
    store_and_zero_excess<iptng_perf_stretch>(queues.stretch(queues.all()[queue], index), stretch,
                                              size);
  });
}

int64_t iptng_perf_read_stretch(const iptng_perf* perf, uint32_t queue, uint64_t index,
                                uint64_t offset, uint8_t* bytes, size_t size) {
  if (const int status = check_queue(perf, queue, bytes != nullptr || size == 0); status < 0) {
    return status;
  }
  const Queues& queues = perf->queues();
  if (index >= queues.all()[queue].stretch_count) return -pte_eos;
  size_t count = 0;
  const int status = guarded({}, [&] {
    count = queues.read(queues.stretch(queues.all()[queue], index), offset, {bytes, size});
  });
  return status < 0 ? status : static_cast<int64_t>(count);
}

int iptng_perf_get_config(iptng_perf* perf, uint32_t queue, pt_config* config) {
  if (const int status = check_queue(perf, queue, is_whole(config)); status < 0) return status;
  return guarded(perf->message, [&] { perf->configure(queue, *config); });
}

int iptng_perf_load_stretch(iptng_perf* perf, uint32_t queue, uint64_t index, pt_config* config) {
  return with_item(perf, queue, &Queue::stretches, index, is_whole(config), [&] {
    perf->configure(queue, *config);
    const std::span<uint8_t> trace = perf->load_stretch(queue, index);
    config->begin = trace.data();
    config->end = trace.data() + trace.size();
  });
}

int iptng_perf_get_image(iptng_perf* perf, uint32_t queue, pt_image* image) {
  if (const int status = check_queue(perf, queue, image != nullptr); status < 0) return status;
  return guarded(perf->message, [&] { perf->fill_image(queue, image); });
}

const iptng_perf_space* iptng_perf_get_space(iptng_perf* perf, uint32_t space) {
  if (perf == nullptr) return nullptr;
  const iptng_perf_space* result = nullptr;
  (void)guarded(perf->message, [&] {
    if (space < perf->spaces().size()) result = &perf->spaces().describe(space);
  });
  return result;
}

int iptng_perf_add_space(iptng_perf* perf, uint32_t space, pt_image* image, const pt_asid* asid) {
  if (perf == nullptr || image == nullptr) return -pte_invalid;
  bool exists = true;
  const int status = guarded(perf->message, [&] {
    exists = space < perf->spaces().size();
    if (exists) perf->spaces().add_code(space, image, asid);
  });
  return exists ? status : -pte_eos;
}

int64_t iptng_perf_read_turns(iptng_perf* perf, uint32_t queue, uint64_t first,
                              iptng_perf_turn* turns, size_t count) {
  if (const int status = check_queue(perf, queue, turns != nullptr || count == 0); status < 0) {
    return status;
  }
  const int status = guarded(perf->message, [&] {
    count = perf->spaces().read_turns(queue, first, {turns, count});
  });
  return status < 0 ? status : static_cast<int64_t>(count);
}
