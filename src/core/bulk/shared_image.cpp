#include "bulk/shared_image.hpp"

namespace iptng::bulk {

int SharedImage::read(uint8_t* buffer, size_t size, const pt_asid* asid, uint64_t ip,
                      void* context) {
  auto& shared = *static_cast<SharedImage*>(context);
  const std::lock_guard lock(shared.mutex_);
  const Image::Callback& callback = shared.original_.callback();
  if (callback.function == nullptr) return -pte_nomap;
  return callback.function(buffer, size, asid, ip, callback.context);
}

void SharedImage::View::refresh() {
  const std::lock_guard lock(shared_.mutex_);
  catch_up();
}

// A stable callback has a lock of its own.
bool SharedImage::View::catch_up() {
  const Image& original = shared_.original_;
  if (!shared_.is_copied_ || generation_ == original.generation()) return false;
  Image::Callback callback = original.callback();
  if (callback.function != nullptr && !callback.stable) callback = {read, &shared_};
  copy_.mirror(original, std::move(callback));
  generation_ = original.generation();
  return true;
}

bool SharedImage::View::supply(const Asid& asid, uint64_t ip, int error) {
  const iptng_counter_params& params = shared_.params_;
  if (params.missing_code == nullptr) return false;
  const std::lock_guard lock(shared_.mutex_);
  if (catch_up()) return true;

  // An instruction may also be bad only for lack of its end.
  if (error == -pte_bad_insn) {
    const Image::Source source = image().find(asid, ip);
    if (source.region == nullptr || source.range.last - ip >= pt_max_insn_size - 1) return false;
    ip = source.range.last + 1;
    if (image().find(asid, ip).region != nullptr) return false;
  }

  const uint64_t generation = shared_.original_.generation();
  const pt_asid space{sizeof(pt_asid), asid.cr3, asid.vmcs};
  const int answer = params.missing_code(params.image, &space, ip, params.data);
  if (answer < 0) throw Cancelled{answer};
  catch_up();
  return answer > 0 && shared_.original_.generation() != generation &&
         image().find(asid, ip).region != nullptr;
}

}  // namespace iptng::bulk
