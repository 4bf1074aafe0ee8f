#include "host/linux/group_sentinel.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "base/text.hpp"
#include "host/host.hpp"

namespace cuwhy {
namespace {

// Otherwise `pkill cuwhy` would reach the sentinel too, and pass for a signal to the group.
void drop_own_name() {
  constexpr std::string_view name = "sentinel";
  const std::size_t length = system_host().read_file("/proc/self/cmdline").value_or("").size();
  prctl(PR_SET_NAME, name.data());
  if (length <= name.size() || program_invocation_name == nullptr) return;
  std::memset(program_invocation_name, 0, length);
  name.copy(program_invocation_name, name.size());
}

bool is_stopped(pid_t pid) {
  return contains(system_host().read_file("/proc/" + std::to_string(pid) + "/status").value_or(""), "\nState:\tT");
}

// It signals until cuwhy answers, because the first signal can come before cuwhy has stopped.
void wake_parent_with(pid_t program, int socket) {
  for (pollfd awake{socket, POLLIN, 0}; poll(&awake, 1, 50) == 0;) {
    if (!is_stopped(program)) kill(getppid(), SIGCONT);
  }
}

// A positive number asks about that signal, a negative one names a stopped program, and 0 says that cuwhy is awake.
[[noreturn]] void answer_questions(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close_inherited_descriptors(-1);
  drop_own_name();
  for (int signal = 0; read(socket, &signal, sizeof signal) == sizeof signal;) {
    if (signal < 0) wake_parent_with(-signal, socket);
    if (signal <= 0) continue;
    sigset_t wanted{};
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    // Launchers signal a job's processes one after another.
    const timespec patience{0, 20'000'000};
    const bool received = sigtimedwait(&wanted, nullptr, &patience) == signal;
    if (write(socket, &received, 1) != 1) break;
  }
  _exit(0);
}

}  // namespace

GroupSentinel::GroupSentinel() {
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = Descriptor(ends[0]).moved_up();
  const Descriptor other_end = Descriptor(ends[1]).moved_up();
  pid_ = fork();
  if (pid_ != 0) return;
  socket_ = Descriptor();
  answer_questions(other_end.get());
}

GroupSentinel::~GroupSentinel() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool GroupSentinel::also_received(int signal) const {
  pollfd answered{socket_.get(), POLLIN, 0};
  bool received = false;
  return send(socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal && poll(&answered, 1, 2000) == 1 &&
         read(socket_.get(), &received, 1) == 1 && received;
}

bool GroupSentinel::wake_with(pid_t program) const {
  const int message = -program;
  return send(socket_.get(), &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

void close_inherited_descriptors(int keep) {
  const Descriptor nothing = Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)).moved_up();
  for (const std::string& name : system_host().list_folder("/proc/self/fd").value_or({})) {
    const auto number = static_cast<int>(parse_integer(name).value_or(-1));
    if (number == keep || fcntl(number, F_GETFD) != 0) continue;
    if (number <= STDERR_FILENO) {
      dup2(nothing.get(), number);
    } else {
      close(number);
    }
  }
}

}  // namespace cuwhy
