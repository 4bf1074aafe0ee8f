// Acts out the steps on its command line, such as "start launch=blur,2048 sync".
// A failing step ends it with status 1, unless the step begins with "?".
// Built with LINKED it imports the driver's functions; otherwise it looks them up as the CUDA runtime does.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "fake_graphs.hpp"

#ifdef LINKED
// NOLINTBEGIN(readability-identifier-naming): the driver's names
extern "C" {
int cuInit(...);
int cuDeviceGet(...);
int cuDevicePrimaryCtxRetain(...);
int cuCtxSetCurrent(...);
int cuCtxSynchronize(...);
int cuStreamSynchronize(...);
int cuStreamCreate(...);
int cuStreamQuery(...);
int cuMemAlloc_v2(...);
int cuMemFree_v2(...);
int cuMemcpyHtoD_v2(...);
int cuModuleGetFunction(...);
int cuFuncSetAttribute(...);
int cuLaunchKernel(...);
int cuStreamBeginCapture(...);
int cuStreamEndCapture(...);
int cuGraphInstantiateWithFlags(...);
}
// NOLINTEND(readability-identifier-naming)
#define DRIVER(name) name
#else
#define DRIVER(name) look_up(#name)
#endif

namespace {

using Function = int (*)(...);
using Step = std::function<int(const std::string&)>;

void* driver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library;
}

int no_driver(...) { return 35; }

Function look_up(const std::string& name) {
  if (driver() == nullptr) return no_driver;
  void* function = nullptr;
  auto resolve = reinterpret_cast<Function>(dlsym(driver(), "cuGetProcAddress_v2"));
  resolve("cuGetProcAddress", &resolve, 12000, 0L, nullptr);
  resolve(name.substr(0, name.find('_')).c_str(), &function, 12000, 0L, nullptr);
  return reinterpret_cast<Function>(function);
}

long field(const std::string& text, int index, long fallback) {
  std::size_t at = 0;
  for (; index > 0; --index) {
    at = text.find(',', at) + 1;
    if (at == 0) return fallback;
  }
  return text.empty() ? fallback : std::atol(&text[at]);
}

int start_cuda(const std::string& /*unused*/) {
  void* context = nullptr;
  if (const int status = DRIVER(cuInit)(0)) return status;
  if (const int status = DRIVER(cuDevicePrimaryCtxRetain)(&context, 0)) return status;
  return DRIVER(cuCtxSetCurrent)(context);
}

long own_stream = 0;

// NAME,THREADS,STREAM
int launch_kernel(const std::string& text) {
  void* kernel = nullptr;
  if (const int status = DRIVER(cuModuleGetFunction)(&kernel, nullptr, text.substr(0, text.find(',')).c_str()))
    return status;
  return DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, field(text, 1, 1), 1, 1, 0, field(text, 2, own_stream), nullptr,
                                nullptr);  // marked line
}

int probe_attribute(const std::string& times) {
  for (long turn = 0; turn < field(times, 0, 1); ++turn) DRIVER(cuFuncSetAttribute)(nullptr, 8, 1 << 20);
  return 0;
}

int call_wide_function(const std::string& /*unused*/) {
  using Wide = int (*)(int, float, long, long, long, long, long, long, long, long, double, long, long, long, long, long,
                       long, long, double*);
  double sum = 0;
  reinterpret_cast<Wide>(dlsym(driver(), "cuFakeWide"))(1, 0.5F, 2, 3, 4, 5, 6, 7, 8, 9, 0.25, 10, 11, 12, 13, 14, 15,
                                                        16, &sum);
  return sum == 136.75 ? 0 : 1;
}

// In the parent it waits, and leaves with the child's status. The child goes on with the next step.
int fork_child(const std::string& /*unused*/) {
  int status = 0;
  if (fork() == 0) return 0;
  wait(&status);
  std::exit(WEXITSTATUS(status));
}

int fork_many(const std::string& count) {
  for (long child = 0; child < field(count, 0, 1); ++child) {
    if (fork() == 0) _exit(start_cuda("") + launch_kernel("blur"));
    wait(nullptr);
    usleep(2000);
  }
  return 0;
}

void count_signal(int signal) {
  const char mark = signal == SIGINT ? 'I' : 'T';
  if (write(STDOUT_FILENO, &mark, 1) != 1) _exit(2);
}

int print_signals(const std::string& /*unused*/) {
  std::signal(SIGINT, count_signal);
  std::signal(SIGTERM, count_signal);
  return 0;
}

int wait_for_input(const std::string& /*unused*/) {
  std::puts("ready");
  std::fflush(stdout);
  std::getchar();
  return 0;
}

// 0 milliseconds is for ever.
int poll_stream(const std::string& milliseconds) {
  const long turns = field(milliseconds, 0, 0) / 10;
  for (long turn = 0; (turns == 0 || turn < turns) && DRIVER(cuStreamQuery)(nullptr) == 600; ++turn) usleep(10'000);
  return 0;
}

int free_at_exit(const std::string& /*unused*/) {
  return std::atexit([] {
    if (DRIVER(cuMemFree_v2)(0x7000L) != 0) std::abort();
  });
}

CUgraph_st* graph = nullptr;

// As a runtime does it: the function is one of many that are looked up together.
int query_node(const std::string& look_ups) {
  std::array<void*, 16> parameters{};
  for (long turn = 0; turn < field(look_ups, 0, 0); ++turn) {
    if (dlsym(driver(), "cuInit") == nullptr) return 1;
  }
  return look_up("cuGraphKernelNodeGetParams")(graph->nodes.at(0), &parameters);
}

// The graph becomes the child of a new one, beside a copy, and both lead to an empty node.
int nest_graph(const std::string& /*unused*/) {
  graph = new CUgraph_st{
      {new CUgraphNode_st{.type = 5}, new CUgraphNode_st{.type = 4, .child = graph}, new CUgraphNode_st{.type = 1}}};
  graph->nodes[0]->dependencies = {graph->nodes[1], graph->nodes[2]};
  return 0;
}

int perform(std::string step);

// FILE,STEP: performs the step inside a library that is built from this file.
int use_plugin(const std::string& text) {
  void* plugin = dlopen(text.substr(0, text.find(',')).c_str(), RTLD_LAZY);
  if (plugin == nullptr) return std::fprintf(stderr, "%s\n", dlerror());
  return reinterpret_cast<int (*)(const char*)>(dlsym(plugin, "plugin_perform"))(&text[text.find(',') + 1]);
}

int on_threads(const std::string& step) {
  std::vector<std::jthread> threads(40);
  for (std::jthread& thread : threads) thread = std::jthread(perform, step);
  return 0;
}

int perform(std::string step) {
  using Text = const std::string&;
  static std::uint64_t pointer = 0;
  static const auto* const steps = new std::map<std::string, Step>{
      {"start", start_cuda},
      {"launch", launch_kernel},
      {"probe", probe_attribute},
      {"wide", call_wide_function},
      {"fork", fork_child},
      {"children", fork_many},
      {"signals", print_signals},
      {"wait", wait_for_input},
      {"free-at-exit", free_at_exit},
      {"plugin", use_plugin},
      {"threads", on_threads},
      {"node", query_node},
      {"nest", nest_graph},
      {"capture", [](Text) { return DRIVER(cuStreamBeginCapture)(nullptr); }},
      {"end-capture", [](Text) { return DRIVER(cuStreamEndCapture)(nullptr, &graph); }},
      {"instantiate", [](Text) { return DRIVER(cuGraphInstantiateWithFlags)(nullptr, graph, 0L); }},
      {"device", [](Text ordinal) { return DRIVER(cuDeviceGet)(&pointer, field(ordinal, 0, 0)); }},
      {"alloc", [](Text bytes) { return DRIVER(cuMemAlloc_v2)(&pointer, field(bytes, 0, 16)); }},
      {"stream", [](Text) { return DRIVER(cuStreamCreate)(&own_stream, 0); }},
      {"free", [](Text) { return DRIVER(cuMemFree_v2)(pointer); }},
      {"touch", [](Text offset) -> int { return std::bit_cast<volatile char*>(pointer)[field(offset, 0, 0)] != 0; }},
      {"copy", [](Text to) { return DRIVER(cuMemcpyHtoD_v2)(field(to, 0, 0x7000), &pointer, 8L); }},
      {"sync",
       [](Text stream) {
         return stream.empty() ? DRIVER(cuCtxSynchronize)() : DRIVER(cuStreamSynchronize)(field(stream, 0, 0));
       }},
      {"query", [](Text) { return DRIVER(cuStreamQuery)(nullptr) - 600; }},
      {"poll", poll_stream},
      {"sleep", [](Text milliseconds) { return usleep(static_cast<useconds_t>(field(milliseconds, 0, 0) * 1000)); }},
      {"refusal",
       [](Text reason) {
         return reinterpret_cast<Function>(dlsym(driver(), "fakeRuntimeRefusal"))(reason.c_str()) * 0;
       }},
      {"hide", [](Text value) { return setenv("CUDA_VISIBLE_DEVICES", value.c_str(), 1); }},
      {"raise", [](Text signal) { return std::raise(static_cast<int>(field(signal, 0, SIGKILL))); }},
      {"exit", [](Text status) -> int { std::exit(static_cast<int>(field(status, 0, 0))); }},
      {"next", [](Text) { return dlsym(RTLD_NEXT, "dlopen") == dlsym(RTLD_DEFAULT, "dlopen") ? 0 : 1; }},
      {"absent",
       [](Text name) { return dlsym(RTLD_DEFAULT, name.c_str()) == nullptr && dlerror() != nullptr ? 0 : 1; }},
  };
  const bool ignored = step.starts_with('?');
  if (ignored) step.erase(0, 1);
  const std::size_t equals = step.find('=');
  const int status = steps->at(step.substr(0, equals))(equals == std::string::npos ? "" : step.substr(equals + 1));
  return ignored ? 0 : status;
}

}  // namespace

extern "C" int plugin_perform(const char* step) { return perform(step); }

int main(int count, char** words) {
  for (int index = 1; index < count; ++index) {
    if (perform(words[index]) != 0) return 1;
  }
}
