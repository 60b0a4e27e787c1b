// device_queue: one work-item launches the real work, through the device's default queue.

#include <array>
#include <cstdio>

#include "kernels/host.hpp"

int main() {
  using namespace sample;
  const Host host;
  cl_uint queues = 0;
  clGetDeviceInfo(host.device, CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof queues, &queues, nullptr);
  const std::array<cl_queue_properties, 3> properties{
      CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
  if (queues == 0) {
    std::fputs("The device has no queues of its own.\n", stderr);
    return skipped;
  }
  cl_command_queue queue = clCreateCommandQueueWithProperties(host.context, host.device, properties.data(), Checked());
  check(clSetDefaultDeviceCommandQueue(host.context, host.device, queue));
  cl_mem data = host.buffer_of(noise(64));
  host.launch(kernel_of(host.build(load("device_queue.cl"), "-cl-std=CL2.0"), "square_later", data), 1);
  std::printf("%08x\n", digest(host.read(data, 64)));
}
