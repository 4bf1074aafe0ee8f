#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "diagnose/diagnose.hpp"
#include "formats/log/log_reader.hpp"
#include "formats/python_traceback.hpp"
#include "report/terminal.hpp"
#include "support/text_input.hpp"

namespace cuwhy {
namespace {

std::string answer_to(const std::string& text) {
  testing::TextInput input(text);
  LogReader reader;
  reader.read(input, "log", "");
  Facts facts;
  std::move(reader).finish(facts);
  Diagnosis diagnosis = diagnose(facts);
  diagnosis.summary.clear();
  diagnosis.findings.resize(1);
  std::erase_if(diagnosis.findings.front().evidence,
                [](const Evidence& row) { return row.label == "log" || row.label == "also"; });
  return render_terminal(diagnosis, {}, false);
}

std::string from_pytorch(const std::string& asked, const std::string& free, const std::string& processes,
                         const std::string& allocated, const std::string& idle) {
  return "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate " + asked +
         ". GPU 0 has a total capacity of 24.00 GiB of which " + free + " is free. " + processes +
         " Of the allocated memory " + allocated + " is allocated by PyTorch, and " + idle +
         " is reserved by PyTorch but unallocated.";
}

std::string own(const std::string& size) {
  return "Including non-PyTorch memory, this process has " + size + " memory in use.";
}

const std::vector<std::pair<std::string, std::string>> memory_messages{
    {from_pytorch("40.00 GiB", "23.00 GiB", own("1.00 GiB"), "0 bytes", "0 bytes"), "more memory than the GPU has"},
    {from_pytorch("16.00 GiB", "13.00 GiB", own("11.00 GiB"), "10.00 GiB", "12.00 MiB"), "one request for 16 GiB"},
    {from_pytorch("2.00 GiB", "20.00 GiB", own("4.00 GiB") + " 4.80 GiB allowed;", "3.00 GiB", "0 bytes"),
     "capped at 4.8 GiB"},
    {from_pytorch("2.00 GiB", "20.00 GiB", own("4.00 GiB"), "3.00 GiB", "0 bytes"), "for which the GPU had room"},
    {from_pytorch("2.00 GiB", "1.00 GiB", own("23.00 GiB"), "14.00 GiB", "8.00 GiB"), "expandable_segments:True"},
    {from_pytorch("20.00 MiB", "2.00 MiB", own("23.99 GiB"), "22.50 GiB", "1.00 GiB"), "cannot tell a leak"},
    {from_pytorch("2.00 GiB", "1.00 GiB", own("23.00 GiB"), "4.00 GiB", "0 bytes"), "three quarters that JAX takes"},
    {from_pytorch("2.00 GiB", "1.00 GiB", "Process 7 has 18.00 GiB memory in use. " + own("5.00 GiB"), "4.00 GiB",
                  "0 bytes"),
     "gpu-memory-full"},
    {from_pytorch("2.00 GiB", "1.00 GiB", "Process 7 has 23.00 GiB memory in use.", "4.00 GiB", "0 bytes"),
     "another library"},
    {"RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 8.00 GiB total capacity; 1.50 GiB already "
     "allocated; 1.00 GiB free; 6.00 GiB reserved in total by PyTorch)",
     "max_split_size_mb:128"},
    {"cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 2,147,483,648 bytes (allocated so far: 0 bytes, "
     "limit set to: 1,073,741,824 bytes).",
     "CuPy is capped at 1 GiB"},
    {"jaxlib.xla_extension.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4294967296 "
     "bytes.",
     "XLA_PYTHON_CLIENT_MEM_FRACTION=.95"},
    {"ResourceExhaustedError: OOM when allocating tensor with shape[1024,1024,512] and type float on "
     "/job:localhost/device:GPU:0",
     "2 GiB"},
};

TEST(MemoryMessage, GivesTheReasonThatItsNumbersShow) {
  for (const auto& [message, words] : memory_messages)
    EXPECT_THAT(answer_to(message), ::testing::HasSubstr(words)) << message;
}

RC_GTEST_PROP(MemoryMessage, GivesTheSameAnswerWhereverATerminalWrapsIt, ()) {
  const std::string message = (*rc::gen::elementOf(memory_messages)).first;
  const auto width = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(60, 200));
  std::string wrapped;
  for (std::size_t at = 0; at < message.size(); at += width) wrapped += message.substr(at, width) + "\r\n";
  RC_ASSERT(answer_to(wrapped) == answer_to(message));
}

TEST(MemoryMessage, IsFoundFarBelowTensorFlowsException) {
  const PythonError error =
      read_last_traceback(
          "Traceback (most recent call last):\n  File \"t.py\", line 3, in <module>\n"
          "tensorflow.python.framework.errors_impl.ResourceExhaustedError: Graph execution error:\n\n"
          "Detected at node dense defined at (most recent call last):\n  File \"t.py\", line 2, in f\n\n"
          "OOM when allocating tensor with shape[4,256] and type half on /job:localhost/device:GPU:0\n")
          .value_or(PythonError{});
  EXPECT_EQ(error.status, 2);
  EXPECT_EQ(error.memory.value_or(MemoryFigures{}).allocator, "TensorFlow");
  EXPECT_EQ(error.memory.value_or(MemoryFigures{}).requested, 2048U);
}

}  // namespace
}  // namespace cuwhy
