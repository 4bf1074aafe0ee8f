#include "formats/archive/ar.hpp"

#include "base/text.hpp"

namespace cuwhy {

bool is_static_library(const Bytes& bytes) { return bytes.starts_with("!<arch>\n") || bytes.starts_with("!<thin>\n"); }

void each_library_member(const Bytes& bytes, const std::function<void(const Bytes&)>& visit) {
  constexpr std::uint64_t header_size = 60;
  if (bytes.starts_with("!<thin>"))
    bytes.fail(0, "archive header", "marks a thin archive, which holds no code; check its objects");
  for (std::uint64_t at = 8; at < bytes.size();) {
    const std::string header = bytes.text(at, header_size, "archive member header");
    const std::int64_t size = parse_integer(trim(header.substr(48, 10))).value_or(-1);
    if (size < 0 || !header.ends_with("`\n")) bytes.fail(at, "archive member header", "is not valid");
    const Bytes member = bytes.slice(at + header_size, static_cast<std::uint64_t>(size), "archive member");
    // Members with these names are the tables of symbols and of long names, not object files.
    if (!starts_with_any(header, {"/ ", "//", "/SYM64/", "/<"})) visit(member);
    at += header_size + member.size() + member.size() % 2;
  }
}

}  // namespace cuwhy
