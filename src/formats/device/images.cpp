#include "formats/device/images.hpp"

#include "base/text.hpp"
#include "formats/elf/elf_file.hpp"
#include "knowledge/releases.hpp"

namespace cuwhy {
namespace {

std::string head_of(const Bytes& bytes, std::uint64_t most, std::string_view structure) {
  return bytes.text(0, std::min(bytes.size(), most), structure);
}

bool has_new_cubin_layout(const Bytes& bytes) { return bytes.get<std::uint8_t>(8, "cubin header") >= 8; }

// Both cubins and PTX say "Cuda compilation tools, release 13.0, V13.0.88".
int compiler_named_in(std::string_view text) {
  return parse_cuda_version(before(after(text, "tools, release "), ",")).value_or(0);
}

void read_ptx_line(std::string_view line, ImageContents& contents) {
  if (contents.compiler == 0) contents.compiler = compiler_named_in(line);
  line = trim(before(line, "//"));
  if (!line.starts_with('.')) return;
  Image& image = contents.image;
  if (line.starts_with(".version")) {
    const std::string_view version = trim(after(line, ".version"));
    image.ptx_version = static_cast<int>(leading_integer(version).value_or(0) % 100 * 10 +
                                         leading_integer(after(version, ".")).value_or(0) % 10);
  } else if (line.starts_with(".target")) {
    const std::string_view target = trim(before(after(line, "_"), ","));
    image.architecture = static_cast<int>(leading_integer(target).value_or(0) % 1000);
    if (target.ends_with('a') || target.ends_with('f')) image.suffix = target.back();
  } else if (contains_any(line, {".entry ", ".entry\t"})) {
    contents.has_code = true;
    if (contents.kernels.size() < 64) contents.kernels.emplace_back(trim(before(after(line, ".entry"), "(")));
  } else if (contains(line, ".func") && !contains(line, ".extern")) {
    contents.has_code = true;
  }
}

}  // namespace

bool is_cubin(const Bytes& bytes) {
  return ElfFile::is_elf(bytes) && bytes.size() >= 20 &&
         bytes.get<std::uint16_t>(18, "ELF header") == ElfFile::cuda_machine;
}

Image cubin_image(const Bytes& bytes) {
  const auto flags =
      bytes.get<std::uint32_t>(bytes.get<std::uint8_t>(4, "cubin header") == 2 ? 48 : 36, "cubin header");
  const bool new_layout = has_new_cubin_layout(bytes);
  const auto architecture = static_cast<int>((new_layout ? flags >> 8U : flags) & 0xFFU);
  // The architecture is checked too, because some cubins for older GPUs use the "a" suffix's bit for another purpose.
  const bool specific =
      new_layout ? (flags & 8U) != 0 && architecture >= 100 : (flags & 0x800U) != 0 && architecture == 90;
  return {.architecture = architecture, .suffix = specific ? "a" : ""};
}

ImageContents read_cubin(const Bytes& bytes) {
  const ElfFile file(bytes);
  ImageContents contents{.image = cubin_image(bytes)};
  // The old layout keeps the toolkit in the ELF version field: 124 is 12.4.
  const auto version = bytes.get<std::uint32_t>(20, "cubin header");
  if (!has_new_cubin_layout(bytes) && version >= 50 && version < 130)
    contents.compiler = static_cast<int>(version / 10 * 1000 + version % 10 * 10);
  for (const Section& section : file.sections()) {
    if (section.name.starts_with(".text.")) contents.has_code = true;
    if (section.name == ".nv.compat" && section.bytes.starts_with("\x02\x09\x01")) contents.image.suffix = "a";
    if (section.name != ".note.nv.tkinfo") continue;
    const std::string note = head_of(section.bytes, 4096, "toolkit note");
    contents.compiler = compiler_named_in(note);
    if (before(after(note, "-arch sm_"), " ").ends_with('f')) contents.image.suffix = "f";
  }
  file.each_symbol(false, [&contents](const ElfFile::Symbol& symbol) {
    constexpr std::uint8_t is_kernel = 0x10;
    if (symbol.is_function && symbol.is_defined && (symbol.other & is_kernel) != 0 && contents.kernels.size() < 64)
      contents.kernels.push_back(symbol.name);
  });
  return contents;
}

bool is_ptx(const Bytes& bytes) {
  const std::string head = head_of(bytes, 8192, "PTX header");
  for (const std::string_view line : split_lines(head)) {
    const std::string_view text = trim(line);
    if (!text.empty() && !starts_with_any(text, {"//", "/*", "*", "\xEF\xBB\xBF//"}))
      return starts_with_any(text, {".version", "\xEF\xBB\xBF.version"});
  }
  return false;
}

ImageContents read_ptx(const Bytes& bytes) {
  constexpr std::uint64_t piece = std::uint64_t{1} << 18U;
  ImageContents contents{.image = {.kind = ImageKind::Ptx}};
  std::string unfinished;
  std::int64_t open_braces = 0;
  for (std::uint64_t at = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < bytes.size(); at += piece) {
    const bool is_last = bytes.size() - at <= piece;
    const std::string text =
        unfinished + bytes.text(at, std::min(piece, bytes.size() - at), "PTX") + (is_last ? "\n" : "");
    std::vector<std::string_view> lines = split(text, "\n");
    unfinished = lines.back().substr(0, piece);
    lines.pop_back();
    for (const std::string_view line : lines) {
      read_ptx_line(line, contents);
      open_braces += std::ranges::count(before(line, "//"), '{') - std::ranges::count(before(line, "//"), '}');
    }
  }
  const std::string end = bytes.text(bytes.size() - std::min<std::uint64_t>(bytes.size(), 1),
                                     std::min<std::uint64_t>(bytes.size(), 1), "PTX");
  contents.is_cut_short = open_braces > 0 || end.find_first_of(std::string_view("\n};\0 ", 5)) == std::string::npos;
  return contents;
}

}  // namespace cuwhy
