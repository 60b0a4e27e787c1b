#include <algorithm>
#include <filesystem>

#include "replay/os/console.hpp"
#include "replay/os/handle_windows.hpp"
#include "replay/os/process.hpp"
#include "trace/error.hpp"
#include "trace/os/path.hpp"
#include "trace/text.hpp"

// It needs windows.h before it.
#include <tlhelp32.h>

namespace clr {
namespace {

/// The status of a process that an exception has ended is the exception's code, which has these bits.
constexpr DWORD exception_bits = 0xc0000000;
/// What a process that we end exits with.
constexpr DWORD cancelled_status = 0xc0000120;

/// So that the C library's rules give the word back.
std::string as_argument(const std::string& word, const char* needing_quotes) {
  if (!word.empty() && word.find_first_of(needing_quotes) == std::string::npos) return word;
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

std::wstring command_line(std::vector<std::string> words) {
  // cmd.exe, which runs batch files, takes a forward slash for an option.
  std::ranges::replace(words.at(0), '/', '\\');
  const std::string ending = lower_case(path_text(path_of(words[0]).extension()));
  const bool is_batch = ending == ".bat" || ending == ".cmd";
  for (std::string& word : words) word = as_argument(word, is_batch ? " \t\n\v\"&|<>^(),;=" : " \t\n\v\"");
  return os::wide(joined(words, " "));
}

std::wstring environment_block(const Environment& changes) {
  const auto precedes = [](const std::wstring& first, const std::wstring& second) {
    return CompareStringOrdinal(first.c_str(), -1, second.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  };
  std::map<std::wstring, std::wstring, decltype(precedes)> all;
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> own(GetEnvironmentStringsW(),
                                                                         FreeEnvironmentStringsW);
  for (std::wstring_view entry = own.get(); !entry.empty(); entry = entry.data() + entry.size() + 1) {
    if (const size_t equals = entry.find('=', 1); equals != std::wstring::npos)
      all.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  for (const auto& [name, value] : changes) {
    all.erase(os::wide(name));
    if (value) all.emplace(os::wide(name), os::wide(*value));
  }
  std::wstring block;
  for (const auto& [name, value] : all) block.append(name).append(L"=").append(value).push_back(L'\0');
  return block + L'\0';
}

/// All that is in it ends when its handle is closed, and a crash there opens no window.
os::Handle make_job() {
  os::Handle job = os::created(CreateJobObjectW(nullptr, nullptr), "a job object");
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  SetInformationJobObject(os::handle_of(job), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

/// Copies of the handles that a child gets, and of no others, whatever other threads start meanwhile.
class Inheritance {
 public:
  explicit Inheritance(const Launching& launching) {
    STARTUPINFOW& streams = startup.StartupInfo;
    streams.cb = sizeof startup;
    streams.dwFlags = STARTF_USESTDHANDLES;
    const auto stream = [&](const os::Handle* given, DWORD own) {
      return pass(given != nullptr ? os::handle_of(*given) : GetStdHandle(own));
    };
    streams.hStdInput = stream(launching.input, STD_INPUT_HANDLE);
    streams.hStdOutput = stream(launching.output, STD_OUTPUT_HANDLE);
    streams.hStdError = stream(launching.errors, STD_ERROR_HANDLE);
    for (const os::Handle* each : launching.passed)
      numbers.push_back(std::to_string(HandleToLong(pass(os::handle_of(*each)))));
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    storage_.resize(size);
    startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data());
    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    if (handles_.empty()) return;
    UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles_.data(),
                              handles_.size() * sizeof(HANDLE), nullptr, nullptr);
  }
  Inheritance(const Inheritance&) = delete;
  Inheritance& operator=(const Inheritance&) = delete;
  ~Inheritance() { DeleteProcThreadAttributeList(startup.lpAttributeList); }

  STARTUPINFOEXW startup{};
  std::vector<std::string> numbers;

 private:
  HANDLE pass(HANDLE handle) {
    const os::Handle& copy = copies_.emplace_back(os::duplicate(handle, true));
    return copy.native() == -1 ? nullptr : handles_.emplace_back(os::handle_of(copy));
  }

  std::vector<os::Handle> copies_;
  std::vector<HANDLE> handles_;
  Bytes storage_;
};

}  // namespace

Killed Exit::how_killed() const {
  if (killed_by == 0) return Killed::no;
  return static_cast<DWORD>(killed_by) == STATUS_CONTROL_C_EXIT ? Killed::by_ctrl_c : Killed::otherwise;
}

std::string Exit::text() const {
  if (killed_by == 0) return formatted("exited with status {}", code);
  static const std::map<DWORD, const char*> names{{STATUS_ACCESS_VIOLATION, "an access violation"},
                                                  {STATUS_ILLEGAL_INSTRUCTION, "an illegal instruction"},
                                                  {STATUS_INTEGER_DIVIDE_BY_ZERO, "a division by zero"},
                                                  {STATUS_STACK_OVERFLOW, "a stack overflow"},
                                                  {STATUS_STACK_BUFFER_OVERRUN, "a failed check"},
                                                  {STATUS_DLL_NOT_FOUND, "a missing DLL"},
                                                  {STATUS_CONTROL_C_EXIT, "Ctrl-C"},
                                                  {cancelled_status, "clreplay"}};
  const auto status = static_cast<DWORD>(killed_by);
  return formatted("was killed by {} ({:#x})", names.contains(status) ? names.at(status) : "an exception", status);
}

Process::Process(const Launching& launching) : helper_(launching.helper) {
  Inheritance inheritance(launching);
  Environment environment = launching.environment;
  if (!launching.passed.empty()) environment[os::handles_variable] = joined(inheritance.numbers, ",");
  std::wstring line = command_line(launching.arguments);
  std::wstring variables = environment_block(environment);
  const std::wstring folder = launching.folder.empty() ? L"" : os::long_path(launching.folder);
  DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
  if (helper_) {
    flags |= CREATE_NEW_PROCESS_GROUP;
    if (GetThreadPriority(GetCurrentThread()) < THREAD_PRIORITY_NORMAL) flags |= BELOW_NORMAL_PRIORITY_CLASS;
    group_ = make_job();
  } else {
    flags |= CREATE_DEFAULT_ERROR_MODE;
  }
  PROCESS_INFORMATION made{};
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, flags, variables.data(),
                     folder.empty() ? nullptr : folder.c_str(), &inheritance.startup.StartupInfo, &made) == 0)
    throw Error(formatted("cannot run {}: {}", launching.arguments[0], os::error_text()));
  id_ = static_cast<int>(made.dwProcessId);
  handle_ = os::created(made.hProcess, "a process");
  const os::Handle thread = os::created(made.hThread, "a thread");
  std::string problem;
  if (helper_ && AssignProcessToJobObject(os::handle_of(group_), made.hProcess) == 0) problem = os::error_text();
  if (!launching.injected.empty()) problem = os::load_at_start(made, os::long_path(launching.injected));
  if (problem.empty() && ResumeThread(made.hThread) == 1) return;
  kill();
  throw Error(formatted("cannot run {}: {}", launching.arguments[0], problem));
}

Exit Process::wait() { return poll(std::chrono::milliseconds(INFINITE)).value_or(Exit()); }

std::optional<Exit> Process::poll(std::chrono::milliseconds patience) {
  if (exit_ || WaitForSingleObject(os::handle_of(handle_), static_cast<DWORD>(patience.count())) != WAIT_OBJECT_0)
    return exit_;
  DWORD status = 0;
  GetExitCodeProcess(os::handle_of(handle_), &status);
  // A program that returns a small negative number has the same bits.
  const bool is_exception = (status & exception_bits) == exception_bits && status < 0xffff0000;
  exit_ = is_exception ? Exit{0, static_cast<int>(status)} : Exit{static_cast<int>(status), 0};
  group_ = os::Handle();
  return exit_;
}

void Process::kill(std::chrono::milliseconds grace) {
  if (!exit_ && helper_ && grace.count() > 0 && GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, id_) != 0) poll(grace);
  if (exit_) return;
  TerminateProcess(os::handle_of(handle_), cancelled_status);
  wait();
}

// The console sends Ctrl-C to the application too.
Exit run_application(const Launching& launching) {
  const std::shared_ptr<void> loan = os::lend_terminal();
  return Process(launching).wait();
}

void become_program(const std::vector<std::string>& arguments) {
  const Exit exit = Process({arguments}).wait();
  std::_Exit(exit.killed_by != 0 ? exit.killed_by : exit.code);
}

std::map<int, int> running_processes() {
  std::map<int, int> parents;
  HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32W each{.dwSize = sizeof(PROCESSENTRY32W)};
  for (BOOL more = Process32FirstW(list, &each); more != 0; more = Process32NextW(list, &each))
    parents[static_cast<int>(each.th32ProcessID)] = static_cast<int>(each.th32ParentProcessID);
  CloseHandle(list);
  return parents;
}

std::string own_executable() { return path_text(os::module_path(nullptr)); }

std::string find_program(const std::string& name) {
  for (const std::string& folder : split(environment_variable("PATH"), ';')) {
    for (const char* ending : {".exe", ""}) {
      std::error_code absent;
      if (const auto path = path_of(folder) / path_of(name + ending); is_regular_file(path, absent))
        return path_text(path);
    }
  }
  return {};
}

}  // namespace clr
