#include "tests/benchmarks/measure.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr::benchmark {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The peaks of a process and of its living descendants.
double peak_of_family(pid_t process) {
  double bytes = 0;
  std::ifstream status(formatted("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) bytes = 1024 * std::stod(line.substr(6));
  }
  std::ifstream children(formatted("/proc/{0}/task/{0}/children", process));
  for (pid_t child = 0; children >> child;) bytes += peak_of_family(child);
  return bytes;
}

pid_t start(const Words& command, const std::string& folder, int output) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start " + command[0]);
  if (child > 0) return child;
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  if (chdir(folder.c_str()) == 0) execvp(arguments[0], arguments.data());
  std::perror(arguments[0]);
  _exit(127);
}

/// Closes the descriptor.
std::string end_of_output(int output) {
  std::string text(4096, '\0');
  const off_t size = lseek(output, 0, SEEK_END);
  const ssize_t count = pread(output, text.data(), text.size(), std::max<off_t>(size - 4096, 0));
  text.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  close(output);
  return text;
}

}  // namespace

Cost measure(const Words& command, const std::string& folder, int worst_status, bool add_up_memory) {
  const int output = memfd_create("output", MFD_CLOEXEC);
  Cost cost;
  const double began = seconds_now();
  const pid_t child = start(command, folder, output);
  int status = 0;
  rusage usage{};
  while (wait4(child, &status, add_up_memory ? WNOHANG : 0, &usage) == 0) {
    cost.all_processes = std::max(cost.all_processes, peak_of_family(child));
    usleep(5000);
  }
  const double ended = seconds_now();
  cost.whole = ended - began;
  cost.largest_process = 1024 * static_cast<double>(usage.ru_maxrss);
  const std::string text = end_of_output(output);
  if (!WIFEXITED(status) || WEXITSTATUS(status) > worst_status)
    throw Error(formatted("this failed: {}\n{}", joined(command, " "), text));
  for (const std::string& line : split(text, '\n')) {
    double first = 0;
    double last = 0;
    if (std::sscanf(line.c_str(), "loop %lf %lf", &first, &last) != 2) continue;
    cost.loop = last - first;
    cost.to_exit = ended - first;
  }
  return cost;
}

Cost median(const std::vector<Cost>& costs) {
  Cost middle;
  for (const auto figure : {&Cost::whole, &Cost::loop, &Cost::to_exit, &Cost::largest_process}) {
    std::vector<double> values;
    for (const Cost& cost : costs) values.push_back(cost.*figure);
    std::sort(values.begin(), values.end());
    middle.*figure = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
  }
  return middle;
}

uint64_t bytes_in(const std::string& folder) {
  uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

}  // namespace clr::benchmark
