#include "recorder/module_lock.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder/modules.hpp"
#include "recorder/thread_state.hpp"

namespace cuwhy::recorder {
namespace {

constinit const pthread_mutex_t* module_lock = nullptr;
constinit bool module_lock_lost = false;
constinit std::atomic<int> walking_threads{};
constinit std::atomic<int> forks_under_way{};

void wait_for_zero(const std::atomic<int>& counter, int most_milliseconds) {
  const int saved_errno = errno;
  const timespec pause{0, 100'000};
  // The library's sleeps are cancellation points.
  for (int turn = 0; counter > 0 && turn < 10 * most_milliseconds; ++turn) syscall(SYS_nanosleep, &pause, nullptr);
  errno = saved_errno;
}

// The lock has no public name. It is the one mutex in the loader's data that this thread now holds twice.
const pthread_mutex_t* find_twice_held_mutex(const Module& loader) {
  const auto thread = static_cast<int>(syscall(SYS_gettid));
  for (const Elf64_Phdr& segment : loader.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const Word begin = loader.bias() + segment.p_vaddr;
    for (Word at = (begin + 7) & ~Word{7}; at + sizeof(pthread_mutex_t) <= begin + segment.p_memsz; at += 8) {
      const auto* mutex = pointer_at<const pthread_mutex_t>(at);
      if (mutex->__data.__owner == thread && mutex->__data.__count == 2 && mutex->__data.__lock != 0) return mutex;
    }
  }
  return nullptr;
}

void before_fork() {
  ++forks_under_way;
  wait_for_zero(walking_threads, 100);
}

void resume_walks() { --forks_under_way; }

void check_lock_in_child() {
  forks_under_way = 0;
  walking_threads = this_thread.walk_depth > 0 ? 1 : 0;
  module_lock_lost = module_lock != nullptr && module_lock->__data.__lock != 0;
}

}  // namespace

void guard_module_lock_across_forks() {
  any_module([loader = getauxval(AT_BASE)](const Module& module) {
    return loader != 0 && module.bias() == loader && any_module([&module](const Module& /*first*/) {
             module_lock = find_twice_held_mutex(module);
             return true;
           });
  });
  pthread_atfork(before_fork, resume_walks, check_lock_in_child);
}

bool is_module_lock_lost() { return module_lock_lost; }

ModuleWalk::ModuleWalk() {
  if (this_thread.walk_depth++ > 0) return;
  ++walking_threads;
  for (int attempt = 0; forks_under_way > 0 && attempt < 8; ++attempt) {
    --walking_threads;
    wait_for_zero(forks_under_way, 100);
    ++walking_threads;
  }
}

ModuleWalk::~ModuleWalk() {
  if (--this_thread.walk_depth == 0) --walking_threads;
}

}  // namespace cuwhy::recorder
