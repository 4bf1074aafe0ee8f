// Feeds libFuzzer's input to `check`, from the readers to the renderer. tests/fuzz/run builds and runs it.
#include "collect/inspect.hpp"
#include "diagnose/diagnose.hpp"
#include "report/terminal.hpp"
#include "support/fake_host.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cuwhy;
  testing::FakeHost host;
  host.files["/input"].assign(data, size);
  Facts facts;
  Inspection& inspection =
      facts.inspection.emplace(Inspection{.gpus = {{87, ""}, {90, ""}}, .driver = TargetDriver{.cuda = 12040}});
  inspect_files(host, {"/input"}, "", {}, inspection);
  render_terminal(diagnose(facts), {.width = 80}, false);
  return 0;
}
