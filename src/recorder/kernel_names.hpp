// Maps the driver's kernel handles to the names that they were looked up by, and to whose they are.
#pragma once

#include "recorder/arch.hpp"
#include "wire/recording.hpp"

namespace cuwhy::recorder {

// CUfunction and CUkernel: a launch takes either, but their attributes are read by different calls.
enum class KernelKind : std::uint32_t { Unknown, Function, Kernel, Graph };

struct KernelName {
  wire::StringId name;
  KernelKind kind;
};

struct KernelOwner {
  Word loader;              // an address in the code that looked it up: a copy of the runtime, usually
  wire::StringId launcher;  // the library that launched it into a graph; 0 if none has
  bool is_of_no_runtime;
};

// Where a kernel's instructions lie on the GPU, and the fatbin or cubin that they came from.
struct KernelCode {
  wire::StringId name;
  std::uint32_t capability;
  Word address;
  Word image;
};

// The handle can be a module's or a library's too, which hands its image down to its kernels.
void remember_image(Word handle, Word image);
Word image_of(Word handle);
struct LaunchedKernel {
  KernelName name;
  bool is_first_launch;  // Its address should then be looked up.
};
LaunchedKernel find_launched_kernel(Word handle);
void remember_address(Word handle, Word address, std::uint32_t capability);
// Gives the launched kernel that begins nearest before this instruction.
KernelCode kernel_before(Word instruction);

void remember_kernel(Word handle, KernelName name, KernelOwner owner = {});
KernelName find_kernel(Word handle);
KernelOwner find_owner(Word handle);

}  // namespace cuwhy::recorder
