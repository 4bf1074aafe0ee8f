// Changes the status of _exit, as ThreadSanitizer does after a race.
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" void _exit(int /*status*/) {
  for (;;) syscall(SYS_exit_group, 66);
}
