// torch refuses to index a tensor whose device type has no guard, and Python cannot register one.
#include <c10/core/impl/DeviceGuardImplInterface.h>

namespace {

struct OneDevice : c10::impl::NoOpDeviceGuardImpl<c10::DeviceType::CUDA> {
  c10::Device getDevice() const override { return {c10::DeviceType::CUDA, 0}; }
  c10::Device exchangeDevice(c10::Device) const override { return getDevice(); }
};

C10_REGISTER_GUARD_IMPL(CUDA, OneDevice);

}  // namespace
