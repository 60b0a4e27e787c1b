// Random but valid call sequences from a seed. Each thread has buffers of its own and orders their uses by events, so
// the results are fixed; the queues are shared, and some are out of order.

#include <algorithm>
#include <array>
#include <list>
#include <random>
#include <thread>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

constexpr size_t half = bytes;
constexpr size_t whole = 2 * bytes;

struct Buffer {
  cl_mem all = nullptr;
  cl_mem upper_half = nullptr;
  cl_event last = nullptr;
};

class Actor {
 public:
  Actor(Fixture& host, const std::vector<cl_command_queue>& queues, unsigned seed)
      : host_(host), queues_(queues), random_(seed), bump_(host.unbound("bump")), mix_(host.unbound("mix_in")) {}

  cl_uint run() {
    for (Buffer& buffer : buffers_) create(buffer);
    constexpr std::array actions{&Actor::write,       &Actor::read,     &Actor::launch,     &Actor::launch,
                                 &Actor::copy,        &Actor::fill,     &Actor::map,        &Actor::relay,
                                 &Actor::gated_write, &Actor::recreate, &Actor::synchronise};
    for (int step = 0; step < 120; ++step) (this->*actions[below(actions.size())])(buffers_[below(buffers_.size())]);
    for (Buffer& buffer : buffers_) read(buffer);
    for (Buffer& buffer : buffers_) check(clWaitForEvents(1, &buffer.last));
    cl_uint result = seen_;
    for (const Words& words : host_memory_) result = result * 31 + digest(words);
    return result;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  cl_command_queue any_queue() { return queues_[below(queues_.size())]; }
  cl_bool maybe_blocking() { return below(2) == 0 ? CL_TRUE : CL_FALSE; }
  Words& fresh_words() { return host_memory_.emplace_back(noise(2 * count, static_cast<cl_uint>(random_()))); }
  Buffer& other_than(const Buffer& buffer) {
    return buffers_[(static_cast<size_t>(&buffer - buffers_.data()) + 1 + below(buffers_.size() - 1)) %
                    buffers_.size()];
  }

  /// Enqueues on a random queue, after the last uses of the buffers and after `extra`.
  template <class Enqueue>
  void ordered(const std::vector<Buffer*>& buffers, const Enqueue& enqueue, cl_event extra = nullptr) {
    std::vector<cl_event> after;
    for (const Buffer* buffer : buffers) {
      if (buffer->last != nullptr && std::find(after.begin(), after.end(), buffer->last) == after.end())
        after.push_back(buffer->last);
    }
    if (extra != nullptr) after.push_back(extra);
    cl_command_queue queue = any_queue();
    cl_event done = nullptr;
    check(enqueue(queue, static_cast<cl_uint>(after.size()), after.empty() ? nullptr : after.data(), &done));
    check(clFlush(queue));
    for (Buffer* buffer : buffers) {
      check(clRetainEvent(done));
      if (buffer->last != nullptr) check(clReleaseEvent(buffer->last));
      buffer->last = done;
    }
    check(clReleaseEvent(done));
  }

  void create(Buffer& buffer) {
    const bool use_host = below(3) == 0;
    Words& initial = use_host ? backing_.emplace_back(fresh_words()) : fresh_words();
    buffer.all = host_.buffer(whole, use_host ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, initial.data());
    const cl_buffer_region region{half, half};
    buffer.upper_half = clCreateSubBuffer(buffer.all, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());
  }

  void recreate(Buffer& buffer) {
    read(buffer);
    check(clWaitForEvents(1, &buffer.last));
    check(clReleaseMemObject(buffer.all));
    check(clReleaseMemObject(buffer.upper_half));
    create(buffer);
  }

  void write_from(Buffer& buffer, const Words& words, cl_bool blocking, cl_event extra = nullptr) {
    const size_t offset = 4 * below(count);
    ordered(
        {&buffer},
        [&](auto queue, auto... order) {
          return clEnqueueWriteBuffer(queue, buffer.all, blocking, offset, half, words.data(), order...);
        },
        extra);
  }

  void read_into(Buffer& buffer, Words& words, cl_bool blocking) {
    ordered({&buffer}, [&](auto queue, auto... order) {
      return clEnqueueReadBuffer(queue, buffer.all, blocking, 0, whole, words.data(), order...);
    });
  }

  void write(Buffer& buffer) { write_from(buffer, fresh_words(), maybe_blocking()); }
  void read(Buffer& buffer) { read_into(buffer, fresh_words(), maybe_blocking()); }

  void relay(Buffer& buffer) {
    Words& staging = fresh_words();
    read_into(buffer, staging, CL_FALSE);
    write_from(other_than(buffer), staging, CL_FALSE, buffer.last);
  }

  void gated_write(Buffer& buffer) {
    Words& source = fresh_words();
    cl_event gate = clCreateUserEvent(host_.context, Checked());
    write_from(buffer, source, CL_FALSE, gate);
    launch(buffer);
    std::reverse(source.begin(), source.end());
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    check(clReleaseEvent(gate));
  }

  void launch(Buffer& buffer) {
    Buffer& other = other_than(buffer);
    cl_mem target = below(2) == 0 ? buffer.all : buffer.upper_half;
    const bool mixes = below(2) == 0;
    cl_kernel kernel = mixes ? with_arguments(mix_, target, other.all) : with_arguments(bump_, target);
    const size_t global = count;
    ordered(mixes ? std::vector{&buffer, &other} : std::vector{&buffer}, [&](auto queue, auto... order) {
      return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, nullptr, order...);
    });
  }

  void copy(Buffer& buffer) {
    Buffer& other = other_than(buffer);
    const size_t from = below(half);
    const size_t size = 1 + below(half);
    ordered({&buffer, &other}, [&](auto queue, auto... order) {
      return clEnqueueCopyBuffer(queue, other.all, buffer.all, from, 8, size, order...);
    });
  }

  void fill(Buffer& buffer) {
    const auto pattern = static_cast<cl_uint>(random_());
    const size_t offset = 4 * below(count);
    ordered({&buffer}, [&](auto queue, auto... order) {
      return clEnqueueFillBuffer(queue, buffer.all, &pattern, sizeof pattern, offset, 64, order...);
    });
  }

  void map(Buffer& buffer) {
    const cl_map_flags flags = below(2) == 0 ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
    const cl_bool blocking = maybe_blocking();
    const size_t offset = 4 * below(count);
    void* mapped = nullptr;
    ordered({&buffer}, [&](auto queue, auto... order) {
      cl_int status = CL_SUCCESS;
      mapped = clEnqueueMapBuffer(queue, buffer.all, blocking, flags, offset, half, order..., &status);
      return status;
    });
    if (blocking == CL_FALSE) check(clWaitForEvents(1, &buffer.last));
    cl_uint& word = static_cast<cl_uint*>(mapped)[below(count)];
    seen_ += flags == CL_MAP_READ ? word : ++word;
    ordered({&buffer},
            [&](auto queue, auto... order) { return clEnqueueUnmapMemObject(queue, buffer.all, mapped, order...); });
  }

  void synchronise(Buffer& buffer) {
    if (below(2) == 0 || buffer.last == nullptr) return check(clFinish(any_queue()));
    for (cl_int state = CL_QUEUED; state != CL_COMPLETE; std::this_thread::yield()) {
      check(clGetEventInfo(buffer.last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr));
    }
  }

  Fixture& host_;
  const std::vector<cl_command_queue>& queues_;
  std::mt19937 random_;
  cl_kernel bump_;
  cl_kernel mix_;
  std::array<Buffer, 3> buffers_;
  std::list<Words> host_memory_;
  std::list<Words> backing_;
  cl_uint seen_ = 0;
};

}  // namespace

// Argument: the seed.
PROGRAM(random_calls) {
  const auto seed = static_cast<unsigned>(std::stoul(host.arguments.at(0)));
  const cl_ulong out_of_order = host.device_value(CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const std::vector<cl_command_queue> queues{host.queue, host.new_queue(), host.new_queue(out_of_order)};
  std::list<Actor> actors;
  Words digests(1 + seed % 4);
  std::vector<std::thread> threads;
  for (unsigned index = 0; index < digests.size(); ++index) actors.emplace_back(host, queues, seed * 16 + index);
  for (Actor& actor : actors)
    threads.emplace_back([&actor, &result = digests[threads.size()]] { result = actor.run(); });
  for (std::thread& thread : threads) thread.join();
  for (cl_command_queue queue : queues) check(clFinish(queue));
  show(digests);
}
