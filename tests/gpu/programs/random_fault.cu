// random_fault SEED: a seeded job on one to eight streams, with copies, fills, events and graphs between its launches.
// One launch goes wrong. It prints that launch's kernel, the kind of fault and the number of streams.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <utility>
#include <vector>

enum Fault { None, Wild, Null, Misaligned, Assertion, Endless, Faults };
constexpr int kernel_count = 24;

template <int Number>
__global__ void work(float* data, int fault, long cycles) {
  for (const long start = clock64(); clock64() - start < cycles;) {
  }
  if (fault == Wild) data[1L << 36] = Number;
  if (fault == Null) *reinterpret_cast<float*>(cycles % 1) = 1;
  if (fault == Misaligned) *reinterpret_cast<float*>(reinterpret_cast<char*>(data) + fault % 2) = 1;
  assert(fault != Assertion);
  while (fault == Endless && *static_cast<volatile float*>(data) >= 0) {
  }
}

template <int... Number>
std::vector<void (*)(float*, int, long)> all_kernels(std::integer_sequence<int, Number...> /*numbers*/) {
  return {work<Number>...};
}

int main(int /*count*/, char** words) {
  std::mt19937 random(std::atoi(words[1]));
  const auto below = [&random](int limit) { return static_cast<int>(random() % limit); };
  const auto kernels = all_kernels(std::make_integer_sequence<int, kernel_count>());
  std::vector<cudaStream_t> streams(1 + below(8));
  const int fault = 1 + below(Faults - 1);
  const int guilty = below(kernel_count);
  const int steps = 20 + below(600);
  const int bad_step = below(steps);
  std::printf("%d %d %zu\n", guilty, fault, streams.size());
  std::fflush(stdout);

  constexpr int bytes = 1 << 20;
  float *data = nullptr, *pinned = nullptr;
  std::vector<float> pageable(64);
  cudaMalloc(&data, 4 * bytes);
  cudaMemset(data, 0, 4 * bytes);
  cudaMallocHost(&pinned, bytes);
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, below(2) ? cudaStreamNonBlocking : 0);
  if (below(3) == 0) streams[0] = nullptr;
  cudaEvent_t events[2];
  cudaEventCreate(&events[0]);
  cudaEventCreateWithFlags(&events[1], cudaEventDisableTiming);
  cudaStream_t side;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamCreate(&side);
  cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal);
  for (int node = 1; node <= 3; ++node) kernels[(guilty + node) % kernel_count]<<<1, 32, 0, side>>>(data, None, 2000);
  cudaStreamEndCapture(side, &graph);
  cudaGraphInstantiate(&replay, graph, 0);
  // Loading a kernel waits for those that run, so all are loaded first.
  for (const auto kernel : kernels) kernel<<<1, 1>>>(data, None, 0);
  cudaDeviceSynchronize();

  for (int step = 0; step < steps; ++step) {
    const cudaStream_t stream = streams[below(streams.size())];
    const bool is_bad = step == bad_step;
    kernels[is_bad ? guilty : below(kernel_count)]<<<1 + below(4), 32, 0, stream>>>(data, is_bad ? fault : None,
                                                                                    below(4) == 0 ? below(400000) : 0);
    const cudaEvent_t event = events[below(2)];
    switch (below(16)) {
      case 0: cudaMemcpyAsync(data + bytes / 4, pinned, 1 + below(bytes), cudaMemcpyDefault, stream); break;
      case 1: cudaMemcpyAsync(pinned, data, 1 + below(bytes), cudaMemcpyDefault, stream); break;
      case 2: cudaMemcpyAsync(data + bytes / 2, data, 1 + below(bytes), cudaMemcpyDefault, stream); break;
      case 3: cudaMemcpyAsync(data + bytes / 4, pageable.data(), 64, cudaMemcpyDefault, stream); break;
      case 4: cudaMemsetAsync(data + bytes / 4, 0, 1 + below(bytes), stream); break;
      case 5: cudaEventRecord(event, stream); break;
      case 6:
        cudaEventRecord(event, stream);
        cudaStreamWaitEvent(streams[below(streams.size())], event);
        break;
      case 7:
        if (below(4) == 0) cudaGraphLaunch(replay, stream);
        break;
      case 8:
        if (below(16) == 0 && cudaStreamSynchronize(stream) != cudaSuccess) return 1;
    }
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
