// Colour and wrapping for text that is read in a terminal.
#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

struct Layout {
  bool colour = false;
  std::size_t width = 0;  // in columns; 0 turns wrapping off
};

enum class Ink { Plain, Bold, Dim, Red, Yellow, Cyan, Green };

// Builds one paragraph, whose later lines are indented. All text passes through `printable`.
class Paragraph {
 public:
  Paragraph(Layout layout, std::size_t indent) : layout_(layout), indent_(indent) {}

  // Breaks at spaces only, so that a path can be copied whole.
  Paragraph& words(std::string_view text, Ink ink = Ink::Plain);
  Paragraph& verbatim(std::string_view text, Ink ink = Ink::Plain);
  [[nodiscard]] std::string finish() const { return text_ + "\n"; }

 private:
  Layout layout_;
  std::size_t indent_;
  std::size_t column_ = 0;
  std::string text_;
};

}  // namespace cuwhy
