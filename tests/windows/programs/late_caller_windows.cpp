// With an argument, it exits while another thread is in the middle of its calls.

#include <windows.h>

#include <thread>

#include "kernels/host.hpp"

extern "C" const sample::Host* start_late_caller();

int main(int count, char**) {
  const sample::Host* host = start_late_caller();
  if (count == 1) return 0;
  std::thread([host] {
    while (true) clFlush(host->queue);
  }).detach();
  Sleep(100);
  ExitProcess(0);
}
