#include "watch/loader_stacks.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "knowledge/libraries.hpp"

namespace cuwhy {
namespace {

enum class LoaderUse { None, WaitsInside, WaitsToEnter };

LoaderUse use_of_loader(const Stack& stack) {
  // A waiting thread's innermost frame is always in ntdll.
  if (stack.empty() || lower_case(file_name(stack.front().module)) != "ntdll.dll") return LoaderUse::None;
  const auto is_loader = [](const Frame& frame) { return is_loader_function(frame.module, frame.function); };
  const auto own_code = std::ranges::find_if_not(stack, is_system_module, &Frame::module);
  if (std::any_of(own_code, stack.end(), is_loader)) return LoaderUse::WaitsInside;
  return std::any_of(stack.begin(), own_code, is_loader) ? LoaderUse::WaitsToEnter : LoaderUse::None;
}

}  // namespace

void mark_loader_threads(std::span<SeenThread> threads) {
  for (SeenThread& thread : threads) {
    const LoaderUse use = use_of_loader(thread.stack);
    thread.holds_loader = use == LoaderUse::WaitsInside;
    thread.waits_for_loader = use == LoaderUse::WaitsToEnter;
  }
  if (std::ranges::any_of(threads, &SeenThread::holds_loader) &&
      std::ranges::any_of(threads, &SeenThread::waits_for_loader))
    return;
  for (SeenThread& thread : threads) thread.holds_loader = thread.waits_for_loader = false;
}

}  // namespace cuwhy
