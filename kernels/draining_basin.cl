// Water drains from each cell of a basin, and what flows out spreads over the surface.
kernel void advance(global float* level, global const float* surface, global float* next, int side) {
  int x = get_global_id(0) % side;
  int y = get_global_id(0) / side;
  int cell = y * side + x;
  float depth = level[cell] - 1.0f;
  level[cell] = depth;
  float outflow = 0.001f * sqrt(2 * 9.81f * depth);
  float around = surface[x > 0 ? cell - 1 : cell] + surface[x < side - 1 ? cell + 1 : cell] +
                 surface[y > 0 ? cell - side : cell] + surface[y < side - 1 ? cell + side : cell];
  next[cell] = 0.2f * (surface[cell] + around) + outflow;
}
