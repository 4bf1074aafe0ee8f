// Uses the loader in the ways that a preloaded library is most likely to spoil.
#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <thread>

namespace {

void* find_init() { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"); }

template <typename Work>
int status_of_child(Work work) {
  if (fork() == 0) {
    alarm(5);
    _exit(work());
  }
  int status = 0;
  wait(&status);
  return status;
}

void fork_in_walk() {
  static std::atomic<int> stage = 0;
  const auto device = reinterpret_cast<int (*)(int*, int)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDeviceGet"));
  const auto stay = [](dl_phdr_info* /*module*/, std::size_t /*size*/, void* /*data*/) {
    for (stage = 1; stage == 1;) usleep(1000);
    return 1;
  };
  const std::jthread walker([stay] { dl_iterate_phdr(stay, nullptr); });
  while (stage == 0) usleep(1000);
  std::printf("status %d\n",
              status_of_child([device] { return find_init() != nullptr && device(nullptr, 7) == 101 ? 0 : 1; }));
  stage = 2;
}

// dlsym alone does not take the lock that the child's walk needs.
void fork_beside_look_ups() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const std::jthread asker([driver](const std::stop_token& stop) {
    while (!stop.stop_requested() && dlsym(driver, "cuInit") != nullptr) {
    }
  });
  const auto walk = [] { return dl_iterate_phdr([](auto... /*unused*/) { return 0; }, nullptr); };
  int stuck = 0;
  for (int child = 0; child < 200 && stuck == 0; ++child) stuck += status_of_child(walk) != 0 ? 1 : 0;
  std::printf("%d stuck\n", stuck);
}

void say_where() {
  for (const bool with_extra : {false, true}) {
    Dl_info place{};
    void* module = nullptr;
    if ((with_extra ? dladdr1(find_init(), &place, &module, RTLD_DL_LINKMAP) : dladdr(find_init(), &place)) == 0)
      return;
    std::printf("%s %s %s\n", basename(place.dli_fname), place.dli_sname,
                place.dli_saddr == find_init() ? "same" : "other");
  }
}

}  // namespace

int main(int count, char** words) {
  const std::string_view mode = count > 1 ? words[1] : "";
  if (mode == "fork-in-walk") fork_in_walk();
  if (mode == "fork-beside-look-ups") fork_beside_look_ups();
  if (mode == "where") say_where();
  if (mode == "exit") _exit(0);
}
