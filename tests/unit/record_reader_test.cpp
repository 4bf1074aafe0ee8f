#include "supervisor/linux/record_reader.hpp"

#include <gmock/gmock.h>

#include <random>

#include "diagnose/diagnose.hpp"

namespace cuwhy {
namespace {

// A program with a wild pointer can write anything into its record.
TEST(RecordReader, ScribbledMemoryIsReadWithinBounds) {
  const auto strings = std::make_unique<wire::Strings>();
  const auto record = std::make_unique<wire::Process>();
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a fixed seed is the point
  const auto scribble = [&random](void* memory, std::size_t size, unsigned most) {
    std::generate_n(static_cast<unsigned char*>(memory), size, [&] { return random() % 4 == 0 ? random() % most : 0; });
  };
  scribble(strings->bytes.data(), 1U << 20U, 256);
  for (unsigned round = 1; round <= 20; ++round) {
    scribble(record.get(), sizeof(wire::Process), round * 12);
    const Process process = RecordReader(*strings, 0).read(*record);
    EXPECT_LE(process.failures.size(), wire::max_failures);
    EXPECT_FALSE(diagnose({.run = cuwhy::Run{.exit_code = 1, .processes = {process}}}).summary.empty());
  }
}

}  // namespace
}  // namespace cuwhy
