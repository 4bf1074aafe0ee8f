#pragma once

#include <array>
#include <string>

namespace cuwhy {

// Holds the last 1 MiB of a program's standard output and of its standard error, in case they are worth showing.
class CapturedOutput {
 public:
  CapturedOutput();
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput();

  // Returns the files for standard output and error: descriptors or, on Windows, handles, whose values fit an int.
  [[nodiscard]] const std::array<int, 2>& files() const { return files_; }
  void forget_old_output() const;
  // Prints the captured output to cuwhy's standard output, and the captured errors to its standard error.
  void show() const;

 private:
  static constexpr int output_kept = 1 << 20;
  static std::string end_of(int file);

  std::array<int, 2> files_{};
};

}  // namespace cuwhy
