#pragma once

#include <sys/types.h>

#include "host/linux/descriptor.hpp"

namespace cuwhy {

// A signal does not say whether it was sent to cuwhy alone or to its whole process group, program included.
// Passing on the second kind would deliver it twice. The sentinel is an idle member of the group: if it got the
// signal too, so did the program. The sentinel must be made while all signals are blocked.
class GroupSentinel {
 public:
  GroupSentinel();
  GroupSentinel(const GroupSentinel&) = delete;
  GroupSentinel& operator=(const GroupSentinel&) = delete;
  ~GroupSentinel();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool also_received(int signal) const;
  // Has the sentinel continue cuwhy once this program is no longer stopped. 0 takes the request back.
  bool wake_with(pid_t program) const;  // NOLINT(modernize-use-nodiscard)

 private:
  pid_t pid_ = -1;
  Descriptor socket_;
};

// Closes what cuwhy inherited, apart from `keep`. Its own descriptors are all close-on-exec.
void close_inherited_descriptors(int keep);

}  // namespace cuwhy
