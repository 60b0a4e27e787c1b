#include "replay/record/capture.hpp"

#include <thread>

#include "replay/os/interrupt.hpp"
#include "replay/os/process.hpp"
#include "replay/os/stopwatch.hpp"
#include "trace/error.hpp"
#include "trace/mailbox.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// For an application that has only just been started.
constexpr double seconds_to_appear = 3;
constexpr double seconds_to_be_seen = 1;

void rest() {
  throw_if_interrupted();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

std::map<int, Mailbox*> mailboxes_under(int ancestor) {
  std::map<int, int> others = running_processes();
  if (others.erase(ancestor) == 0) throw Error(formatted("there is no process {}", ancestor));
  std::map<int, Mailbox*> mailboxes;
  for (std::vector<int> unvisited{ancestor}; !unvisited.empty();) {
    const int process = unvisited.back();
    unvisited.pop_back();
    if (void* page = os::published_page_of(process)) mailboxes[process] = static_cast<Mailbox*>(page);
    std::erase_if(others, [&](const auto& entry) {
      if (entry.second == process) unvisited.push_back(entry.first);
      return entry.second == process;
    });
  }
  return mailboxes;
}

/// Once the recorder has seen the request, it answers as soon as it has taken its snapshot or put that off.
std::optional<std::string> answer_of(int process, const Mailbox& mailbox, uint32_t request, const Stopwatch& since) {
  for (; mailbox.answered != request; rest()) {
    if (mailbox.has_failed)
      throw Error(
          formatted("the recorder in process {} has given up, and has said why on its standard error", process));
    if (mailbox.seen != request && since.seconds() > seconds_to_be_seen) return std::nullopt;
    if (mailbox.answered != request && !running_processes().contains(process)) return "has ended";
  }
  return std::string(mailbox.answer.begin(), std::ranges::find(mailbox.answer, '\0'));
}

}  // namespace

std::vector<CaptureAnswer> request_capture(CaptureRequest request, int process) {
  std::map<int, Mailbox*> mailboxes;
  for (const Stopwatch looking; (mailboxes = mailboxes_under(process)).empty(); rest()) {
    if (looking.seconds() < seconds_to_appear) continue;
    throw Error(
        formatted("process {} has not used OpenCL yet, or is not being recorded with --paused, --launches or "
                  "--keep-last",
                  process));
  }
  std::map<int, uint32_t> requests;
  for (const auto& [id, mailbox] : mailboxes)
    mailbox->request = requests[id] = Mailbox::after(mailbox->request, request == CaptureRequest::start);
  const Stopwatch since;
  std::vector<CaptureAnswer> answers;
  for (const auto& [id, mailbox] : mailboxes) answers.push_back({id, answer_of(id, *mailbox, requests[id], since)});
  return answers;
}

}  // namespace clr
