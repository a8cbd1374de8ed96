#include "perf/data/images.hpp"

#include <iptng/image.h>

namespace iptng::perf {
namespace {

constexpr size_t images_kept = 256;

ImageRef new_image() {
  pt_image* const image = pt_image_alloc(nullptr);
  if (image == nullptr) throw std::bad_alloc();
  return {image, pt_image_free};
}

ImageRef image_of(const std::weak_ptr<Process>& owner) {
  const auto process = owner.lock();
  return process ? process->image.lock() : nullptr;
}

}  // namespace

ImageRef Images::of(const std::shared_ptr<Process>& process, const Machine& machine) {
  if (ImageRef image = process->image.lock()) return image;
  if (!kernel_) {
    kernel_ = new_image();
    code_.add_kcore(kernel_.get());
    for (const auto& [end, mapping] : machine.kernel().all()) code_.add(kernel_.get(), mapping);
    Code::add_poked(kernel_.get(), machine.poked_bytes());
  }
  ImageRef image = new_image();
  if (pt_image_copy(image.get(), kernel_.get()) != 0) throw std::bad_alloc();
  for (const auto& [end, mapping] : process->mappings->all()) code_.add(image.get(), mapping);

  process->image = image;
  owners_.insert(process);
  recent_.push_back(image);
  if (recent_.size() > images_kept) recent_.pop_front();
  if (owners_.size() > sweep_at_) {
    std::erase_if(owners_, [](const auto& owner) { return !image_of(owner); });
    sweep_at_ = 2 * owners_.size();
  }
  return image;
}

void Images::on_map(Process* process, const Mapping& mapping, bool displaces) {
  if (process == nullptr) {
    for (const auto& owner : std::exchange(owners_, {})) {
      if (const auto alive = owner.lock()) alive->image.reset();
    }
    recent_.clear();
    kernel_.reset();
  } else if (displaces) {
    process->image.reset();
  } else if (const ImageRef image = process->image.lock(); image && mapping.binary != nullptr) {
    code_.add(image.get(), mapping);
  }
}

void Images::on_poke(const TextPoke& poke) {
  const auto patch = [&](const ImageRef& image) {
    if (!image) return;
    or_throw(iptng_image_add_memory(image.get(), poke.new_bytes.data(), poke.new_bytes.size(),
                                    nullptr, poke.address, 0));
  };
  patch(kernel_);
  for (const auto& owner : owners_) patch(image_of(owner));
}

}  // namespace iptng::perf
