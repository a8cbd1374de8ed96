#include "sideband/schedule.hpp"

#include <algorithm>

namespace iptng::sideband {

Schedule::Decoder::~Decoder() {
  if (config_.dtor != nullptr) config_.dtor(config_.priv);
}

int Schedule::Decoder::fetch() {
  return config_.fetch != nullptr ? config_.fetch(session_, &tsc_, config_.priv) : -pte_bad_config;
}

int Schedule::Decoder::apply(pt_image** image, const pt_event& event) const {
  if (config_.apply == nullptr) return -pte_bad_config;
  return config_.apply(session_, config_.primary ? image : nullptr, &event, config_.priv);
}

int Schedule::Decoder::print(FILE* stream, uint32_t flags) const {
  if (config_.print == nullptr) return -pte_bad_config;
  return config_.print(session_, stream, flags, config_.priv);
}

void Schedule::start() {
  while (!added_.empty()) {
    // Without a first record it has handed out no image, so it goes with this list.
    Decoders trial;
    trial.splice(trial.begin(), added_, added_.begin());
    if (trial.front().fetch() >= 0) activate(trial, trial.begin());
  }
}

void Schedule::advance(const pt_event& event, pt_image** image, FILE* stream, uint32_t flags) {
  while (is_due(event.tsc)) deliver_first(event, image, stream, flags);
  show(active_, event, image);
  show(drained_, event, image);
}

void Schedule::dump(uint64_t tsc, FILE* stream, uint32_t flags) {
  while (is_due(tsc)) {
    const auto decoder = active_.begin();
    if (decoder->print(stream, flags) < 0 || decoder->fetch() < 0) {
      kill(active_, decoder);
    } else {
      activate(active_, decoder);
    }
  }
}

bool Schedule::is_due(uint64_t tsc) const {
  return !active_.empty() && active_.front().tsc() <= tsc;
}

void Schedule::deliver_first(const pt_event& event, pt_image** image, FILE* stream,
                             uint32_t flags) {
  const auto decoder = active_.begin();
  if ((stream != nullptr && decoder->print(stream, flags) < 0) ||
      decoder->apply(image, event) < 0) {
    return kill(active_, decoder);
  }
  const int status = decoder->fetch();
  if (status >= 0) {
    activate(active_, decoder);
  } else if (status == -pte_eos) {
    drained_.splice(drained_.begin(), active_, decoder);
  } else {
    kill(active_, decoder);
  }
}

void Schedule::show(Decoders& decoders, const pt_event& event, pt_image** image) {
  for (auto next = decoders.begin(); next != decoders.end();) {
    const auto decoder = next++;
    if (decoder->apply(image, event) < 0) kill(decoders, decoder);
  }
}

// Puts a decoder that has just fetched in its place.
void Schedule::activate(Decoders& from, Decoders::iterator decoder) {
  const auto place = std::ranges::find_if(active_, [&](const Decoder& other) {
    return &other != &*decoder && other.tsc() >= decoder->tsc();
  });
  active_.splice(place, from, decoder);
}

void Schedule::kill(Decoders& from, Decoders::iterator decoder) {
  dead_.splice(dead_.begin(), from, decoder);
}

}  // namespace iptng::sideband
