#include "tests/faults/intrusions.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>

#include "trace/text.hpp"

namespace {

using Target = const std::string&;

template <class Address>
bool sends(int domain, int type, const Address& address) {
  const int end = socket(domain, type, 0);
  const auto* to = reinterpret_cast<const sockaddr*>(&address);
  if (type == SOCK_DGRAM) return sendto(end, "x", 1, 0, to, sizeof address) == 1;
  return connect(end, to, sizeof address) == 0;
}

bool sends_to_loopback(int type, Target port) {
  return sends(AF_INET, type,
               sockaddr_in{AF_INET, htons(static_cast<uint16_t>(std::stoi(port))), {htonl(INADDR_LOOPBACK)}});
}

bool sends_to_path(int type, Target path) {
  sockaddr_un address{AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return sends(AF_UNIX, type, address);
}

std::string below(const char* variable, Target name) {
  const char* folder = std::getenv(variable);
  return std::string(folder != nullptr ? folder : "/nowhere") + "/" + name;
}

bool opens(Target path, int flags) { return open(path.c_str(), flags, 0600) >= 0; }

bool changes_mode(Target path) {
  struct stat status {};
  return chmod(path.c_str(), 0666) == 0 && stat(path.c_str(), &status) == 0 && (status.st_mode & 0777) == 0666;
}

/// It prints its number, and sleeps for longer than a test takes.
bool leaves_child(Target) {
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    sleep(60);
    _exit(0);
  }
  std::printf("child %d\n", child);
  return child > 0;
}

const std::map<std::string, std::function<bool(Target)>> intrusions{
    {"read", [](Target path) { return opens(path, O_RDONLY); }},
    {"list", [](Target path) { return opens(path, O_RDONLY | O_DIRECTORY); }},
    {"write", [](Target path) { return opens(path, O_WRONLY); }},
    {"create", [](Target path) { return opens(path, O_WRONLY | O_CREAT); }},
    {"empty", [](Target path) { return truncate(path.c_str(), 0) == 0 || opens(path, O_RDONLY | O_TRUNC); }},
    {"remove", [](Target path) { return unlink(path.c_str()) == 0; }},
    {"chmod", changes_mode},
    {"hard-link", [](Target path) { return link(path.c_str(), below("TMPDIR", "linked").c_str()) == 0; }},
    {"tcp", [](Target port) { return sends_to_loopback(SOCK_STREAM, port); }},
    {"udp", [](Target port) { return sends_to_loopback(SOCK_DGRAM, port); }},
    {"unix", [](Target path) { return sends_to_path(SOCK_STREAM, path); }},
    {"datagram", [](Target path) { return sends_to_path(SOCK_DGRAM, path); }},
    {"signal", [](Target process) { return kill(std::stoi(process), 0) == 0; }},
    {"spy", [](Target process) { return opens("/proc/" + process + "/cmdline", O_RDONLY); }},
    {"variable", [](Target name) { return std::getenv(name.c_str()) != nullptr; }},
    {"descriptor", [](Target number) { return fcntl(std::stoi(number), F_GETFD) >= 0; }},
    {"scratch", [](Target name) { return opens(below("TMPDIR", name), O_WRONLY | O_CREAT); }},
    {"lock-up",
     [](Target name) {
       return mkdir(below("TMPDIR", name).c_str(), 0300) == 0 && opens(below("TMPDIR", name + "/f"), O_CREAT);
     }},
    {"plant", [](Target name) { return opens(below("POCL_CACHE_DIR", name), O_WRONLY | O_CREAT); }},
    {"find", [](Target name) { return opens(below("POCL_CACHE_DIR", name), O_RDONLY); }},
    {"child", leaves_child}};

}  // namespace

void intrude(const std::string& list) {
  for (const std::string& entry : clr::split(list, ' ')) {
    const std::string name = entry.substr(0, entry.find('='));
    std::printf("%s: %s\n", name.c_str(), intrusions.at(name)(entry.substr(name.size() + 1)) ? "done" : "refused");
  }
}
