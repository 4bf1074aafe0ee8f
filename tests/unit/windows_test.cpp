// The parts of the Windows port that need no Windows.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/path.hpp"
#include "base/phrase.hpp"
#include "base/text.hpp"
#include "formats/driver_log.hpp"
#include "watch/loader_stacks.hpp"

namespace cuwhy {
namespace {

// Frames as WinDbg prints them, innermost first. Without Microsoft's symbols, inner functions have no name.
SeenThread thread_at(std::string_view frames) {
  SeenThread thread;
  for (const std::string_view frame : split_words(frames))
    thread.stack.push_back({"C:\\x\\" + std::string(before(frame, "!")) + ".dll", 0, std::string(after(frame, "!"))});
  return thread;
}

std::string loader_roles(std::initializer_list<std::string_view> stacks) {
  std::vector<SeenThread> threads;
  std::ranges::transform(stacks, std::back_inserter(threads), thread_at);
  mark_loader_threads(threads);
  std::string roles;
  for (const SeenThread& thread : threads)
    roles += std::string(thread.holds_loader ? "H" : "") + (thread.waits_for_loader ? "W" : ".");
  return roles;
}

TEST(WindowsStacks, ADeadlockIsFoundWithAndWithoutSymbols) {
  const char* new_thread = "ntdll!NtWaitForSingleObject ntdll ntdll ntdll!LdrInitializeThunk";
  const char* idle_worker =
      "ntdll!NtWaitForWorkViaWorkerFactory ntdll KERNEL32!BaseThreadInitThunk ntdll!RtlUserThreadStart";
  for (const char* holder :
       {"ntdll!NtWaitForSingleObject KERNELBASE!WaitForSingleObjectEx nvcuda64 app!DllMain ntdll!LdrpCallInitRoutine "
        "ntdll!LdrpInitializeNode ntdll!LdrLoadDll",
        "ntdll!NtWaitForSingleObject KERNELBASE app ucrtbase!initterm app ntdll ntdll KERNELBASE!LoadLibraryExW host",
        "ntdll!NtDelayExecution KERNELBASE!SleepEx app ntdll ntdll ntdll!LdrInitializeThunk",
        "ntdll!NtWaitForSingleObject KERNELBASE app ntdll ntdll!LdrUnloadDll KERNELBASE!FreeLibrary host"}) {
    EXPECT_EQ(loader_roles({holder, new_thread, idle_worker}), "H.W.") << holder;
    EXPECT_EQ(loader_roles({holder, idle_worker}), "..") << holder;
  }
  EXPECT_EQ(loader_roles({"app!DllMain ntdll ntdll!LdrLoadDll", new_thread}), "..");
  EXPECT_EQ(loader_roles({"ntdll!NtMapViewOfSection ntdll!LdrLoadDll host", new_thread}), "..");
}

TEST(WindowsPaths, BackslashesSeparateOnlyWhereTheyCan) {
  EXPECT_EQ(file_name("C:\\a/b\\c.dll"), "c.dll");
  EXPECT_EQ(file_name("/a/b\\c.so"), "b\\c.so");
  EXPECT_EQ(folder_of("C:\\c.dll"), "C:\\");
  EXPECT_EQ(join_path("C:\\", "bin/x64"), "C:\\bin\\x64");
  EXPECT_EQ(windows_command({"a.exe", "", "b c\\", "d\\\"e"}), R"(a.exe "" "b c\\" "d\\\"e")");
}

TEST(DriverLog, MessagesGoToTheirThreadsCallWithOrWithoutNewlines) {
  const std::vector<Failure> failures = read_driver_log(
      "[09:14:31.853][1][CUDA][E][cuLaunchKernel] Block too large[09:14:31.853][2][CUDA][E] Returning 2 (X) from "
      "cuMemAlloc_v2\r\n"
      "[09:14:31.853][1][CUDA][W] only a warning\n[09:14:31.854][1][CUDA][E] Returning 1 (Y) from cuLaunchKernel");
  ASSERT_EQ(failures.size(), 2U);
  EXPECT_EQ(std::tuple(failures[0].call, failures[0].status(), failures[0].messages.size()),
            std::tuple("cuMemAlloc", 2, 0U));
  EXPECT_EQ(failures[1].messages, std::vector<std::string>{"Block too large"});
}

RC_GTEST_PROP(DriverLog, OtherTextAroundAMessageChangesNothing,
              (const std::string& leading, const std::string& trailing)) {
  const std::vector<Failure> failures =
      read_driver_log(leading + "[1:2.3][4][CUDA][E] Returning 100 (X) from cuInit\n" + trailing);
  RC_ASSERT(failures.size() == 1U);
  RC_ASSERT(failures.front().call == "cuInit");
}

}  // namespace
}  // namespace cuwhy
