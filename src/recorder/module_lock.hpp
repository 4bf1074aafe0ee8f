// glibc locks its list of modules for each walk, and fork does not release that lock in the child.
// So the recorder never walks during a fork, and never walks in a child that has inherited the lock.
#pragma once

namespace cuwhy::recorder {

// Call it once, before the program has threads.
void guard_module_lock_across_forks();

// Whether this process was forked while a thread of the program held the lock.
bool is_module_lock_lost();

// Lives for as long as the recorder walks the list, by itself or through the unwinder.
class ModuleWalk {
 public:
  ModuleWalk();
  ModuleWalk(const ModuleWalk&) = delete;
  ModuleWalk& operator=(const ModuleWalk&) = delete;
  ~ModuleWalk();
};

}  // namespace cuwhy::recorder
