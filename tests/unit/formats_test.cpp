#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.hpp"
#include "formats/elf/elf_file.hpp"
#include "formats/gpu_message.hpp"
#include "formats/kernel_log.hpp"
#include "formats/loader_cache.hpp"
#include "formats/python_traceback.hpp"
#include "host/host.hpp"

namespace cuwhy {
namespace {

std::string system_file(const std::string& path) { return system_host().read_file(path).value_or(""); }

Result<ElfLinkage> linkage_of(std::string file) {
  return reading([&file] { return ElfFile(Bytes::in_memory(std::move(file))).linkage(); });
}

TEST(Elf, ReadsWhatTheLoaderNeeds) {
  const Result<ElfLinkage> linkage = linkage_of(system_file("/bin/true"));
  ASSERT_TRUE(linkage);
  EXPECT_THAT(linkage->needed, ::testing::Contains("libc.so.6"));
  EXPECT_THAT(linkage->interpreter, ::testing::HasSubstr("ld-linux"));
}

RC_GTEST_PROP(Elf, DamageIsReportedWithAnOffsetOrIsHarmless,
              (const std::vector<std::pair<std::uint16_t, char>>& changes)) {
  std::string file = system_file("/bin/true");
  for (const auto& [at, value] : changes) file[at % 1024U] = value;
  file.resize(*rc::gen::inRange<std::size_t>(0, file.size()));
  const Result<ElfLinkage> linkage = linkage_of(file);
  if (!linkage) RC_ASSERT(linkage.error().message.find("at offset 0x") != std::string::npos);
}

TEST(LoaderCache, FindsLibcAndRefusesACutFile) {
  const std::string cache = system_file("/etc/ld.so.cache");
  const auto libraries = read_loader_cache(Bytes::in_memory(cache));
  ASSERT_TRUE(libraries);
  EXPECT_THAT(*libraries, ::testing::Contains(::testing::Field(&CachedLibrary::name, "libc.so.6")));
  for (std::size_t size = 0; size < 200; ++size)
    EXPECT_FALSE(read_loader_cache(Bytes::in_memory(cache.substr(0, size))));
}

TEST(KernelLog, ReadsTimeAndXid) {
  const KernelLogLine line =
      read_kernel_log_line("<4>[   20.250000] NVRM: Xid (PCI:0000:00:06): 43, pid=613").value_or(KernelLogLine{});
  EXPECT_EQ(line.xid, 43);
  EXPECT_DOUBLE_EQ(line.seconds, 20.25);
  EXPECT_FALSE(read_kernel_log_line("[ 1.0] usb 1-1: new device"));
}

TEST(PythonTraceback, TakesTheLastOneThroughRankPrefixesAndColour) {
  const PythonError error = read_last_traceback(
                                "  File \"a.py\", line 1, in f\nKeyError: 1\n\nDuring handling...\n"
                                "[rank0]: Traceback (most recent call last):\n"
                                "[rank0]:   File \x1B[35m\"train.py\"\x1B[0m, line 7, in step\n[rank0]:     go()\n"
                                "[rank0]: RuntimeError: CUDA error: invalid device ordinal\n")
                                .value_or(PythonError{});
  EXPECT_EQ(error.type, "RuntimeError");
  EXPECT_EQ(error.status, 101);
  ASSERT_EQ(error.stack.size(), 1U);
  EXPECT_EQ(error.stack[0].line, 7);
}

TEST(PythonTraceback, DropsAMessageThatIsNotAboutTheGpu) {
  const PythonError error =
      read_last_traceback("  File \"a.py\", line 1\nValueError: password\n").value_or(PythonError{});
  EXPECT_EQ(error.type, "ValueError");
  EXPECT_EQ(error.message, "");
}

RC_GTEST_PROP(PythonTraceback, FindsAnExceptionAfterAnyNoise, (const std::string& noise)) {
  RC_ASSERT(read_last_traceback(noise + "\n  File \"a.py\", line 3, in f\nOSError\n").value_or(PythonError{}).type ==
            "OSError");
}

TEST(PythonTraceback, OneFromADestructorDoesNotHideTheFatalOne) {
  const std::string fatal = "  File \"job.py\", line 3, in <module>\nRuntimeError: CUDA error: out of memory\n";
  for (const char* later : {"  File \"driver.pyx\", line 7, in unload\nDriverError: x\n",
                            "Exception ignored in: <function A.__del__>\nTraceback (most recent call last):\n  File "
                            "\"a.py\", line 7, in __del__\nOSError: x\n"}) {
    EXPECT_EQ(read_last_traceback(fatal + later).value().type, "RuntimeError");
  }
}

TEST(GpuMessage, KeepsALibrarysWordsWhole) {
  for (const char* message :
       {"CUDA out of memory. Tried to allocate 31.67 GiB. GPU 0 has a total capacity of 79.18 GiB",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling", "Torch not compiled with CUDA enabled",
        "Cannot re-initialize CUDA in forked subprocess.", "cudaErrorIllegalAddress: an illegal memory access",
        "/venv/lib/libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4, version libnvJitLink.so.12"})
    EXPECT_EQ(gpu_library_words(message), message);
}

RC_GTEST_PROP(GpuMessage, NeverKeepsAKey, ()) {
  const std::string key = "k" + std::to_string(*rc::gen::inRange(1000, 99999)) + "Zq";
  const auto context = *rc::gen::element<std::string>("{}", "--token={}", "'{}',", "https://{}@host", "({})");
  std::vector<std::string> words{"run", "CUDA error:", "out of memory", "on cuda:0"};
  words.insert(words.begin() + *rc::gen::inRange(0, 5), replace_all(context, "{}", key));
  RC_ASSERT(!contains(gpu_library_words(join(words, " ")), key));
}

}  // namespace
}  // namespace cuwhy
