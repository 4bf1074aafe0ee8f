// addresses MODE: a kernel in the middle of a queue is given a bad address of that kind.
#include <string>
#include <vector>

__global__ void calm(float* data) { data[threadIdx.x] += 1; }

__global__ void poke(float* data, long index, int tile_index) {
  __shared__ float tile[32];
  tile[tile_index] = 1;  // This line overruns shared memory.
  __syncthreads();
  data[index] = tile[0];
}

int main(int /*count*/, char** words) {
  const std::string mode = words[1];
  constexpr long length = 1 << 22;
  float* data = nullptr;
  cudaMalloc(&data, length * sizeof(float));
  std::vector<float> host(length);
  if (mode == "host-write") data[7] = 1;
  float* target = mode == "null" ? nullptr : mode == "host" ? host.data() : data;
  // More launches come first than the recorder keeps.
  for (int step = 0; step < 10000; ++step) calm<<<1, 32>>>(data);
  poke<<<3, 1>>>(target, mode == "past-end" ? length + (1 << 18) : 0, mode == "shared" ? 1 << 20 : 0);
  for (int step = 0; step < 100; ++step) calm<<<1, 32>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
