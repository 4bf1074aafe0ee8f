#include "host/windows/program.hpp"

#include <fmt/format.h>
#include <shellapi.h>

#include <atomic>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "base/text.hpp"
#include "host/windows/children.hpp"

namespace cuwhy {
namespace {

// The console sends its events to the program too, so none is passed on.
class ConsoleEvents {
 public:
  static HANDLE signal() {
    static HANDLE event = [] {
      SetConsoleCtrlHandler(on_event, TRUE);
      return CreateEventW(nullptr, FALSE, FALSE, nullptr);
    }();
    return event;
  }

  static inline std::atomic<bool> is_closing = false;
  // Otherwise Ctrl-C ends cuwhy.
  static inline std::atomic<bool> are_wanted = false;
  static inline bool between_runs = false;

 private:
  static BOOL WINAPI on_event(DWORD event) {
    if (!are_wanted) return FALSE;
    is_closing = event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT;
    SetEvent(signal());
    if (is_closing) Sleep(4000);  // Windows ends cuwhy as soon as this returns
    return TRUE;
  }
};

// Each program splits its own command line, and cmd.exe has rules of its own. So the user's text is passed on as it is.
std::wstring command_line_for(const std::vector<std::string>& command) {
  const std::wstring own = GetCommandLineW();
  for (std::size_t at = own.find(L' '); at != std::wstring::npos; at = own.find(L' ', at + 1)) {
    if (own[at + 1] != L' ' && arguments_of(L"cuwhy" + own.substr(at)) == command) return own.substr(at + 1);
  }
  return to_wide(windows_command(command));
}

// Lays variables over cuwhy's own for as long as it lives, so that the others reach the program untouched.
class VariableOverlay {
 public:
  VariableOverlay() = default;
  VariableOverlay(const VariableOverlay&) = delete;
  VariableOverlay& operator=(const VariableOverlay&) = delete;
  ~VariableOverlay() {
    for (const std::string& name : names_) assign(name, variable(original_, name).value_or(""));
  }

  // An empty value removes the variable, as in cmd.exe.
  void set(const std::string& name, const std::string& value) {
    names_.push_back(name);
    assign(name, value);
  }

 private:
  static void assign(const std::string& name, const std::string& value) {
    SetEnvironmentVariableW(to_wide(name).c_str(), value.empty() ? nullptr : to_wide(value).c_str());
  }

  Environment original_ = system_host().environment();
  std::vector<std::string> names_;
};

class WindowsProgram final : public Program {
 public:
  WindowsProgram() {
    ConsoleEvents::signal();
    ConsoleEvents::are_wanted = true;
  }
  ~WindowsProgram() override { ConsoleEvents::are_wanted = ConsoleEvents::between_runs || ConsoleEvents::is_closing; }

  std::optional<StartError> launch(const std::vector<std::string>& command, const Environment& changes,
                                   const LaunchOptions& options) {
    const std::string path = find_program(command.front());
    if (path.empty())
      return StartError{127, fmt::format("cannot run {}: there is no such program here or on `PATH`", command.front())};
    VariableOverlay variables;
    for (const auto& [name, value] : changes) variables.set(name, value);
    for (const auto& [name, value] : options.variables) variables.set(name, value.value_or(""));
    std::array streams{GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)};
    const Handle nothing = open_shared("NUL", GENERIC_READ);
    if (options.capture != nullptr)
      streams = {nothing.get(), LongToHandle(options.capture->files()[0]), LongToHandle(options.capture->files()[1])};
    NewProcess child = create_process(path, command_line_for(command), streams, nullptr, CREATE_SUSPENDED);
    if (!child.process) return StartError{126, fmt::format("cannot run {}: {}", command.front(), last_error_text())};
    process_ = std::move(child.process);
    if (options.may_be_killed) put_in_job();
    ResumeThread(child.thread.get());
    return std::nullopt;
  }

  [[nodiscard]] int pid() const override { return static_cast<int>(GetProcessId(process_.get())); }

  [[nodiscard]] ProgramEnd end() const override {
    DWORD status = 0;
    GetExitCodeProcess(process_.get(), &status);
    return {static_cast<int>(status), 0};
  }

  Event wait(std::chrono::milliseconds longest) override {
    const std::array handles{ConsoleEvents::signal(), process_.get()};
    const DWORD first =
        WaitForMultipleObjects(handles.size(), handles.data(), FALSE, static_cast<DWORD>(longest.count()));
    // A Ctrl-C can end the program before it reaches cuwhy. A short run is not kept waiting for that.
    const bool may_follow = first == WAIT_OBJECT_0 + 1 && (monotonic_seconds() - started_at_ > 2 ||
                                                           end().exit_code == static_cast<int>(STATUS_CONTROL_C_EXIT));
    if (first == WAIT_OBJECT_0 || (may_follow && WaitForSingleObject(ConsoleEvents::signal(), 100) == WAIT_OBJECT_0))
      return ConsoleEvents::is_closing ? Event::AskedToEnd : Event::Interrupted;
    return first == WAIT_TIMEOUT ? Event::None : Event::Ended;
  }

  void kill_everything() override {
    TerminateJobObject(job_.get(), 1);
    TerminateProcess(process_.get(), 1);
    WaitForSingleObject(process_.get(), 5000);
  }

 private:
  // Closing the job kills nothing, so the program outlives a cuwhy that dies.
  void put_in_job() {
    job_ = Handle(CreateJobObjectW(nullptr, nullptr));
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job_.get(), process_.get());
  }

  Handle process_;
  Handle job_;
  double started_at_ = monotonic_seconds();
};

}  // namespace

std::vector<std::string> arguments_of(const std::wstring& command_line) {
  int count = 0;
  wchar_t** words = CommandLineToArgvW(command_line.c_str(), &count);
  std::vector<std::string> arguments;
  for (int index = 1; index < count; ++index) arguments.push_back(to_utf8(words[index]));
  LocalFree(words);
  return arguments;
}

std::variant<std::unique_ptr<Program>, StartError> Program::start(const std::vector<std::string>& command,
                                                                  const Environment& changes,
                                                                  const LaunchOptions& options) {
  auto program = std::make_unique<WindowsProgram>();
  if (std::optional<StartError> error = program->launch(command, changes, options)) return *error;
  return program;
}

bool interrupted_within(double seconds) {
  ConsoleEvents::are_wanted = ConsoleEvents::between_runs = true;
  return WaitForSingleObject(ConsoleEvents::signal(), static_cast<DWORD>(std::min(seconds * 1000, 4e9))) ==
         WAIT_OBJECT_0;
}

// Only pipes: closing a console's handles could take the console from cuwhy's own messages.
void release_inherited_files() {
  for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE}) {
    HANDLE file = GetStdHandle(stream);
    if (GetFileType(file) != FILE_TYPE_PIPE || file == GetStdHandle(STD_ERROR_HANDLE)) continue;
    SetStdHandle(stream, nullptr);
    CloseHandle(file);
  }
}

void end_like(ProgramEnd end) { ExitProcess(static_cast<UINT>(end.exit_code)); }

std::string signal_name(int signal) { return fmt::format("signal {}", signal); }

// As cmd.exe does.
std::string find_program(const std::string& name) {
  const Host& host = system_host();
  const std::string folders = name == file_name(name) ? ";" + host.environment()["PATH"] : "";
  for (const std::string_view folder : split(folders, ";")) {
    for (const char* extension : {"", ".com", ".exe", ".bat", ".cmd"}) {
      const std::string path = (folder.empty() ? name : join_path(replace_all(folder, "\"", ""), name)) + extension;
      if (contains(file_name(path), ".") && host.status(path).value_or({FileKind::Other}).kind == FileKind::Regular)
        return join_path(host.real_path(folder_of(path)).value_or(folder_of(path)), file_name(path));
    }
  }
  return {};
}

}  // namespace cuwhy
