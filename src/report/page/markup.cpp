#include "report/page/markup.hpp"

#include "base/text.hpp"
#include "report/printable.hpp"

namespace cuwhy {

std::string escaped(std::string_view text) {
  std::string safe = printable(text);
  for (const auto& [letter, entity] : {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    safe = replace_all(safe, letter, entity);
  return safe;
}

std::string escaped_prose(std::string_view text) {
  const std::vector<std::string_view> pieces = split(text, "`");
  if (pieces.size() % 2 == 0) return escaped(text);
  std::string html;
  for (std::size_t index = 0; index < pieces.size(); ++index)
    html += index % 2 == 0 ? escaped(pieces[index]) : "<code>" + escaped(pieces[index]) + "</code>";
  return html;
}

}  // namespace cuwhy
