#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/layout.hpp"
#include "report/markdown.hpp"
#include "report/masking.hpp"
#include "report/printable.hpp"
#include "triage/attribution.hpp"

namespace cuwhy {
namespace {

TEST(Printable, KeepsLettersAndSpellsOutTheRest) {
  EXPECT_EQ(printable("données/模型"), "données/模型");
  EXPECT_EQ(printable("\x1B]0;\xC2\x9B\xC0\xAF"), "\\x1b]0;\\xc2\\x9b\\xc0\\xaf");
}

RC_GTEST_PROP(Printable, LeavesNoControlCharacterAndIsStable, (const std::string& text)) {
  const std::string safe = printable(text);
  RC_ASSERT(std::ranges::none_of(safe, [](char letter) { return letter >= 0 && letter < ' '; }));
  RC_ASSERT(printable(safe) == safe);
}

RC_GTEST_PROP(Paragraph, WrapsWithoutLosingAWord, ()) {
  const auto words =
      *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>("a", "word", "longer-word"));
  const std::string text = Paragraph({.width = 20}, 4).words(join(words, " ")).finish();
  for (const std::string_view line : split_lines(text)) RC_ASSERT(line.size() <= 20U);
  RC_ASSERT(std::ranges::equal(split_words(text), words));
}

TEST(Masking, HidesWhatIdentifiesAPersonOrAMachine) {
  const Identity identity{"al", "/data/al", "node7.example.org"};
  EXPECT_EQ(
      mask_private_text("invalid /data/al/x /home/bo/y al@node7 node7.example.org GPU-2c6d05e5-5bde Serial Number: 165",
                        {&identity, 1}),
      "invalid ~/x /home/<user>/y <user>@<host> <host> GPU-<uuid> Serial Number: <serial>");
}

TEST(Markdown, TextCannotCloseItsFence) {
  const std::string text = render_markdown({.summary = "````\n@everyone <img src=x>"}, {});
  EXPECT_THAT(text, ::testing::HasSubstr("`````text\ncuwhy: ````\\x0a@everyone"));
  EXPECT_THAT(text, ::testing::EndsWith("\n`````\n"));
}

RC_GTEST_PROP(SavedReport, OpensWhateverTextItHolds, (const std::string& text)) {
  RC_ASSERT(static_cast<bool>(read_saved_report(render_json({.summary = text}, {.run = cuwhy::Run{.program = text}}))));
}

TEST(SavedReport, EveryTruncationIsRefused) {
  const std::string whole = render_json({}, {.run = cuwhy::Run{.program = "app"}});
  for (std::size_t size = 0; size + 1 < whole.size(); ++size) EXPECT_FALSE(read_saved_report(whole.substr(0, size)));
}

TEST(Names, AreCutToWhatAPersonLooksFor) {
  EXPECT_EQ(short_function_name("void imaging::scatter<int, 3>(int*, long)"), "imaging::scatter<int, 3>");
  EXPECT_EQ(short_function_name("(anonymous namespace)::warm_up()"), "warm_up");
  EXPECT_EQ(short_function_name("run(int)::{lambda()#1}::operator()() const"), "run(int)::{lambda()#1}::operator");
  EXPECT_EQ(short_function_name("plain_c"), "plain_c");
}

}  // namespace
}  // namespace cuwhy
