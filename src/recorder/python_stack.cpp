#include "recorder/python_stack.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "recorder/attachment.hpp"
#include "recorder/call_sites.hpp"
#include "recorder/hash.hpp"
#include "recorder/own_memory.hpp"
#include "recorder/thread_state.hpp"
#include "wire/python_layout.hpp"

namespace cuwhy::recorder {
namespace {

struct Interpreter {
  std::atomic<const wire::PythonLayout*> layout;
  Word (*thread_state)();
  int (*is_finalizing)();
  Word code_type;
};
constinit Interpreter python{};

struct PythonFrame {
  Word code;
  Word instruction;
};

// Each cell has the upper half of a stack's hash, and the stack's id.
constinit std::array<std::atomic<std::uint64_t>, 1U << 16U> known_python_stacks{};

// The interpreter's own shim frames hold None in place of code.
bool is_code(Word object) {
  if (object == 0) return false;
  const Word type = read_at(object + 8);
  if (python.code_type == 0 && std::string_view(read_at<const char*>(type + 24)) == "code") python.code_type = type;
  return type == python.code_type;
}

wire::StringId intern_python_text(const wire::PythonLayout& layout, Word object) {
  const wire::PythonText text = layout.text(read_at<std::uint8_t>(object + 32));
  std::array<char, 1024> utf8{};
  std::size_t used = 0;
  for (Word index = 0; text.width != 0 && index < read_at(object + 16) && used + 4 <= utf8.size(); ++index) {
    std::uint32_t character = 0;
    std::memcpy(&character, pointer_at<const char>(object + text.offset + index * text.width), text.width);
    const unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    utf8[used++] = static_cast<char>((more == 0 ? 0 : 0xFF80U >> more) | character >> (6 * more));
    for (unsigned left = more; left-- > 0;) utf8[used++] = static_cast<char>(0x80U | (character >> (6 * left) & 63U));
  }
  return intern({utf8.data(), used}, wire::Strings::kernel_name_capacity);
}

[[gnu::noinline]] wire::StringId intern_python_frames(const wire::PythonLayout& layout,
                                                      std::span<const PythonFrame> frames) {
  const SlowPath slow;
  wire::StringId node = 0;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const Word table = read_at(frame->code + layout.lines);
    node = intern_node(
        {node, intern_python_text(layout, read_at(frame->code + layout.file)),
         intern_python_text(layout, read_at(frame->code + layout.name)),
         intern({pointer_at<const char>(table + 32), read_at(table + 16)}, wire::Strings::kernel_name_capacity),
         static_cast<std::uint32_t>(layout.minor), read_at<std::uint32_t>(frame->code + layout.first_line),
         frame->instruction});
    if (node == 0) break;
  }
  return node;
}

}  // namespace

void adopt_interpreter(const Module& interpreter) {
  const Word version = interpreter.find_function("Py_GetVersion");
  const Word thread_state = interpreter.find_function("PyGILState_GetThisThreadState");
  const Word is_finalizing =
      std::max(interpreter.find_function("Py_IsFinalizing"), interpreter.find_function("_Py_IsFinalizing"));
  // Free-threaded builds, and those that trace references, have other layouts.
  const bool is_unusual =
      interpreter.find_function("_Py_DecRefShared") != 0 || interpreter.find_function("_Py_ForgetReference") != 0;
  if (python.layout != nullptr || version == 0 || thread_state == 0 || is_finalizing == 0 || is_unusual) return;
  const char* text = pointer_at<const char*()>(version)();
  python.thread_state = pointer_at<Word()>(thread_state);
  python.is_finalizing = pointer_at<int()>(is_finalizing);
  if (std::string_view(text).starts_with("3."))
    python.layout = wire::find_python_layout(std::strtoul(text + 2, nullptr, 10));
}

void forget_interpreter_if_unloaded() {
  if (python.layout == nullptr || is_module_lock_lost() || module_containing(address_of(python.thread_state))) return;
  python.layout = nullptr;
  python.code_type = 0;
}

[[gnu::noinline, gnu::hot]] wire::StringId current_python_stack() {
  const wire::PythonLayout* layout = python.layout.load(std::memory_order_acquire);
  // An interpreter that is shutting down frees the frames of its daemon threads.
  const Word thread = layout != nullptr && python.is_finalizing() == 0 ? python.thread_state() : 0;
  Word frame = thread != 0 ? read_at(thread + layout->frame) : 0;
  if (frame != 0 && layout->inner_frame != 0) frame = read_at(frame + layout->inner_frame - 1);
  std::array<PythonFrame, 96> frames;
  std::size_t depth = 0;
  std::uint64_t hash = 0;
  for (; frame != 0 && depth < frames.size(); frame = read_at(frame + layout->previous)) {
    const Word code = read_at(frame + layout->code) & ~Word{7};
    if (!is_code(code)) continue;
    const Word instruction = layout->instruction_number(read_at(frame + layout->instruction), code);
    frames[depth++] = {code, instruction};
    // A freed code object's address can come back for another function.
    const Word identity = code ^ read_at(code + layout->lines) << 20U ^ read_at(code + layout->file) << 8U;
    // Each frame is mixed by itself, so that the processor need not wait for the previous one.
    hash =
        std::rotl(hash, 23) * 5 + mix(instruction << 40U, identity + read_at<std::uint32_t>(code + layout->first_line));
  }
  if (depth == 0) return 0;
  std::atomic<std::uint64_t>& known = known_python_stacks[hash % known_python_stacks.size()];
  if (const std::uint64_t held = known.load(std::memory_order_relaxed); held >> 32U == hash >> 32U)
    return static_cast<wire::StringId>(held);
  const wire::StringId stack = intern_python_frames(*layout, {frames.data(), depth});
  known.store(hash >> 32U << 32U | stack, std::memory_order_relaxed);
  return stack;
}

}  // namespace cuwhy::recorder
