kernel void square_later(global uint* data) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(64), ^{
    data[get_global_id(0)] *= data[get_global_id(0)];
  });
}
