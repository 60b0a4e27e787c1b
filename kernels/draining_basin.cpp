// draining_basin [SIDE [STEPS]]: a simulation in which one cell runs dry after three quarters of the steps.

#include <cstdio>
#include <utility>

#include "kernels/host.hpp"

int main(int count, char** arguments) {
  using namespace sample;
  const size_t side = count > 1 ? std::stoul(arguments[1]) : 1024;
  const size_t steps = count > 2 ? std::stoul(arguments[2]) : 4000;
  const size_t cells = side * side;
  const size_t last_wet_step = steps * 3 / 4 - 1;
  const Host host;
  std::vector<float> levels(cells, static_cast<float>(2 * steps));
  levels[side / 2 * side + side / 3] = static_cast<float>(last_wet_step);
  cl_mem level = host.buffer_of(levels);
  cl_mem surface = host.buffer_of(std::vector<float>(cells));
  cl_mem next = host.buffer_of(std::vector<float>(cells));
  cl_kernel kernel = kernel_of(host.build(load("draining_basin.cl")), "advance");
  for (size_t step = 0; step < steps; ++step) {
    host.launch(with_arguments(kernel, level, surface, next, static_cast<cl_int>(side)), cells,
                side % 16 == 0 ? 256 : 0);
    std::swap(surface, next);
  }
  double water = 0;
  for (const float height : host.read<float>(surface, cells)) water += height;
  std::printf("water on the surface: %g\n", water);
}
