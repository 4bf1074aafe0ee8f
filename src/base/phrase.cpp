#include "base/phrase.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace cuwhy {

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", digits, plural);
  return fmt::format("{} {}{}", digits, singular, count == 1 ? "" : "s");
}

std::string byte_size(std::uint64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return replace_all(fmt::format("{:.1f} {}", amount, units.at(unit)), ".0 ", " ");
}

std::string listed(std::vector<std::string> items, std::size_t most, std::string_view conjunction) {
  if (items.size() > most) {
    const std::size_t hidden = items.size() - most;
    items.resize(most);
    items.push_back(fmt::format("{} more", hidden));
  }
  if (items.size() < 2) return join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return fmt::format("{} {} {}", join(items, ", "), conjunction, last);
}

std::string code(std::string_view text) { return fmt::format("`{}`", text); }

std::string shortened(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  while (most_bytes > 0 && (static_cast<unsigned char>(text[most_bytes]) & 0xC0U) == 0x80U) --most_bytes;
  return std::string(text.substr(0, most_bytes)) + "...";
}

std::string short_function_name(std::string_view demangled) {
  const std::string text = replace_all(demangled, "(anonymous namespace)::", "");
  std::size_t start = 0;
  std::size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char letter = text[end];
    // A parameter list ends the name, unless a local name such as a lambda's follows it.
    if (letter == '(' && depth == 0 && !contains(before(text.substr(end), "<"), ")::")) break;
    if (letter == ' ' && depth == 0) start = end + 1;
    if (letter == '<' || letter == '(' || letter == '{') ++depth;
    if (letter == '>' || letter == ')' || letter == '}') --depth;
  }
  const std::string name = start < end ? text.substr(start, end - start) : text;
  // Template arguments often say what a generic kernel does, so as many are kept as fit.
  return shortened(replace_all(name, "at::native::", ""), 110);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) { return is_word_letter(letter) || contains("@%+=:,./-", {&letter, 1}); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const auto is_control = [](char letter) { return static_cast<unsigned char>(letter) < 0x20 || letter == 0x7F; };
  if (std::ranges::none_of(text, is_control)) return fmt::format("'{}'", replace_all(text, "'", R"('\'')"));
  // Reports never print a raw control character, so $'...' escapes keep the word correct when it is pasted.
  std::string word = "$'";
  for (const char letter : text) {
    const bool escaped = is_control(letter) || letter == '\'' || letter == '\\';
    word += escaped ? fmt::format("\\{:03o}", static_cast<unsigned char>(letter)) : std::string(1, letter);
  }
  return word + "'";
}

std::string windows_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    std::string text = "\"";
    std::size_t backslashes = 0;
    // Backslashes are doubled only before a quote.
    for (const char letter : word) {
      if (letter == '"') text.append(backslashes + 1, '\\');
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      text += letter;
    }
    const bool is_plain = !word.empty() && word.find_first_of(" \t\n\"&|<>^()") == std::string::npos;
    quoted.push_back(is_plain ? word : text.append(backslashes, '\\') + "\"");
  }
  return join(quoted, " ");
}

std::string shell_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

}  // namespace cuwhy
