// The benchmark's synthetic applications: benchmark-loads LOAD COUNT. Each prints when its loop began and ended, in
// seconds of the monotonic clock, which the benchmark shares.

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <thread>

#include "kernels/host.hpp"

using namespace sample;

namespace {

constexpr size_t upload_bytes = 16U << 20;
constexpr size_t upload_words = upload_bytes / sizeof(cl_uint);

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void timed(const std::function<void()>& loop) {
  const double start = now();
  loop();
  std::printf("loop %.6f %.6f\n", start, now());
}

/// Built and launched once, so that the loop compiles nothing.
cl_kernel warm_kernel(const Host& host, cl_mem data) {
  cl_kernel kernel = kernel_of(host.build("kernel void add(global uint* d, uint n) { d[get_global_id(0)] += n; }"),
                               "add", data, cl_uint{0});
  host.launch(kernel, 64);
  host.finish();
  return kernel;
}

Words incompressible(uint64_t seed) {
  Words words(upload_words);
  for (cl_uint& word : words) {
    uint64_t mixed = seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    word = static_cast<cl_uint>((mixed ^ mixed >> 27) * 0x94d049bb133111eb >> 32);
  }
  return words;
}

/// One word in every 64 KiB, which makes every chunk new and takes no time to speak of.
void make_different(Words& words, cl_uint round) {
  for (size_t at = 0; at < words.size(); at += 16384) words[at] = round;
}

void upload(cl_command_queue queue, cl_mem buffer, const void* data) {
  check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, upload_bytes, data, 0, nullptr, nullptr));
}

void upload_noise(cl_uint count, const std::function<void(Words&, cl_uint)>& change) {
  const Host host;
  Words words = incompressible(0);
  cl_mem buffer = host.buffer(upload_bytes);
  timed([&] {
    for (cl_uint round = 0; round < count; ++round) {
      change(words, round);
      upload(host.queue, buffer, words.data());
    }
  });
}

void start_up(cl_uint) {
  const Host host;
  timed([&] { host.finish(); });
}

void arguments(cl_uint count) {
  const Host host;
  cl_kernel kernel = warm_kernel(host, host.buffer_of(Words(64)));
  timed([&] {
    for (cl_uint value = 0; value < count; ++value) check(clSetKernelArg(kernel, 1, sizeof value, &value));
  });
}

void launches(cl_uint count) {
  const Host host;
  cl_mem data = host.buffer_of(Words(64));
  cl_kernel kernel = warm_kernel(host, data);
  timed([&] {
    for (cl_uint value = 1; value <= count; ++value) {
      check(clSetKernelArg(kernel, 1, sizeof value, &value));
      host.launch(kernel, 64);
      if (value % 256 == 0) host.finish();
    }
    host.read(data, 64);
  });
}

void same_noise(cl_uint count) {
  upload_noise(count, [](Words&, cl_uint) {});
}

void new_noise(cl_uint count) { upload_noise(count, make_different); }

void small_changes(cl_uint count) {
  upload_noise(count, [](Words& words, cl_uint round) {
    const size_t first = size_t{round} * 1'234'567 % (upload_words - upload_words / 100);
    for (size_t at = first; at < first + upload_words / 100; ++at) words[at] = words[at] * 1664525 + 1013904223;
  });
}

void smooth_fields(cl_uint count) {
  const Host host;
  constexpr size_t side = 2048;
  std::vector<std::vector<float>> fields;
  for (cl_uint round = 0; round < count; ++round) {
    std::vector<float> across;
    for (size_t x = 0; x < side; ++x) across.push_back(std::sin(0.011F * static_cast<float>(x + 37 * round)));
    auto& field = fields.emplace_back();
    for (size_t y = 0; y < side; ++y) {
      const float down = std::cos(0.007F * static_cast<float>(y + 53 * round));
      for (const float value : across) field.push_back(value * down + 0.3F * (value + down));
    }
  }
  cl_mem buffer = host.buffer(upload_bytes);
  timed([&] {
    for (const auto& field : fields) upload(host.queue, buffer, field.data());
  });
}

void eight_threads(cl_uint count) {
  const Host host;
  std::vector<Words> sources;
  for (uint64_t thread = 0; thread < 8; ++thread) sources.push_back(incompressible(thread << 40));
  const auto upload_share = [&](Words& words) {
    cl_command_queue queue = host.new_queue();
    cl_mem buffer = host.buffer(upload_bytes);
    for (cl_uint round = 0; round < count / sources.size(); ++round) {
      make_different(words, round);
      upload(queue, buffer, words.data());
    }
  };
  timed([&] {
    std::vector<std::jthread> threads;
    for (Words& words : sources) threads.emplace_back(upload_share, std::ref(words));
  });
}

/// Half a gigabyte that the recorder has to watch for stores.
void host_pointer(cl_uint count) {
  const Host host;
  Words words(32 * upload_words, 1);
  cl_mem buffer = host.buffer(32 * upload_bytes, CL_MEM_USE_HOST_PTR, words.data());
  cl_kernel kernel = with_arguments(warm_kernel(host, buffer), buffer, cl_uint{1});
  timed([&] {
    for (cl_uint round = 0; round < count; ++round) {
      host.launch(kernel, 64);
      host.read(buffer, 64);
    }
  });
}

/// A launch and a finish for each tile of 256 KiB, in one buffer that the recorder has to watch for stores.
void tiles(cl_uint count) {
  const Host host;
  constexpr size_t tile_words = 65536;
  Words words(count * tile_words, 1);
  cl_mem buffer = host.buffer(words.size() * sizeof(cl_uint), CL_MEM_USE_HOST_PTR, words.data());
  cl_kernel kernel = kernel_of(
      host.build("kernel void add(global uint* d, ulong first) { d[first + get_global_id(0)] += get_global_id(0); }"),
      "add");
  const auto work_on = [&](cl_ulong tile) {
    host.launch(with_arguments(kernel, buffer, tile * tile_words), tile_words);
    host.finish();
  };
  work_on(0);
  timed([&] {
    for (cl_uint tile = 0; tile < count; ++tile) work_on(tile);
  });
}

/// The floor of the loads whose bytes all have to be stored. It does not use OpenCL.
void plain_write(cl_uint count) {
  const Words words = incompressible(0);
  const int file = open("plain", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  timed([&] {
    for (cl_uint round = 0; round < count; ++round)
      check(write(file, words.data(), upload_bytes) == upload_bytes ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
  });
}

}  // namespace

int main(int count, char** values) {
  const std::map<std::string, void (*)(cl_uint)> loads{
      {"start-up", start_up},     {"arguments", arguments},         {"launches", launches},
      {"same-noise", same_noise}, {"new-noise", new_noise},         {"small-changes", small_changes},
      {"smooth", smooth_fields},  {"eight-threads", eight_threads}, {"host-pointer", host_pointer},
      {"tiles", tiles},           {"plain-write", plain_write}};
  if (count != 3 || !loads.contains(values[1])) {
    std::fprintf(stderr, "Usage: benchmark-loads LOAD COUNT\n");
    return 2;
  }
  loads.at(values[1])(static_cast<cl_uint>(std::stoul(values[2])));
}
