// FAKE_COUNTER makes the progress counter lie: it can be "ahead", "frozen" or "moved".
#include "fake_gpu.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#ifndef _WIN32
#include <sys/ioctl.h>
#endif

namespace {

using Word = std::uintptr_t;

Word address_of(const void* object) { return reinterpret_cast<Word>(object); }

bool counter_is(std::string_view lie) {
  const char* chosen = std::getenv("FAKE_COUNTER");
  return chosen != nullptr && chosen == lie;
}

// One stream with a channel of its own, laid out as in driver 580.
struct Stream {
  Word handle = address_of(&body);
  std::array<Word, 0x300 / 8> body{};
  // The count and the capacity have 32 bits, and the driver leaves the padding after them as it found it.
  std::array<Word, 5> marker{0, 0, 0xdead'beef'0000'0001, address_of(&entry), 0x7f12'0000'0001};
  std::array<Word, 5> entry{1, address_of(&channel)};
  std::array<Word, 0x9440 / 8> channel{};
  std::array<Word, 4> semaphore{0, address_of(&counter), address_of(&counter)};
  std::uint32_t counter = 0;
};

std::array<Stream, 4> streams;
std::size_t streams_made = 0;

[[gnu::format(printf, 1, 2)]] void print(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
}

}  // namespace

void count_launch(void* stream, bool is_behind_stuck_kernel) {
  const auto found = std::ranges::find(streams, stream, [](Stream& one) -> void* { return &one; });
  if (found == streams.end()) return;
  const Word ticket = found->entry[2] = ++found->channel[0x9418 / 8];
  if (!is_behind_stuck_kernel && !counter_is("frozen"))
    found->counter = static_cast<std::uint32_t>(ticket) + (counter_is("ahead") ? 2 : 0);
}

void query_fault() {
#ifndef _WIN32
  std::array<char, 4824> reply{};
  struct {
    std::uint32_t client, object, command, flags;
    void* parameters;
    std::uint32_t size, status;
  } control{1, 2, 0x83DE030C, 0, reply.data(), sizeof reply, 0};
  ioctl(-1, 0xC020462A, &control);
#endif
}

void print_assertion(const char* kernel) {
  print("/src/Loss.cu:%d: %s: block: [0,0,0], ", 250, kernel);
  print("thread: [3,0,0] Assertion `%s` failed.\n", "t >= 0 && t < n_classes");
}

extern "C" int cuStreamCreate(void** handle) {  // NOLINT(readability-identifier-naming): the driver's name
  Stream& stream = streams.at(streams_made++);
  stream.body[(counter_is("moved") ? 0x270 : 0x268) / 8] = address_of(&stream.marker);
  stream.channel[0x9430 / 8] = address_of(&stream.semaphore);
  *handle = &stream;
  return 0;
}
