// What rules declare: the facts that they need, the causes that they supersede, and their fixes as data.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "diagnose/diagnose.hpp"
#include "report/json.hpp"
#include "rules/catalogue.hpp"
#include "rules/example.hpp"
#include "support/text_input.hpp"

namespace cuwhy::testing {
namespace {

// Gives the arguments of every probe that investigating the failure starts.
std::vector<ChildRequest> probes_for(Workstation& machine, const Failure& failure) {
  std::vector<ChildRequest> started;
  machine.child = [&started, answer = machine.child](const ChildRequest& request) {
    started.push_back(request);
    return answer(request);
  };
  (void)machine.run(failure);
  return started;
}

TEST(Needs, AMistakeInAnArgumentNeedsNoSecondStartOfCuda) {
  Workstation machine;
  const std::vector<ChildRequest> probes =
      probes_for(machine, {.kind = CallFailure{status::invalid_value}, .call = "cuMemFree"});
  ASSERT_EQ(probes.size(), 1U);
  EXPECT_EQ(probes.front().command.at(2), "devices");
}

TEST(Needs, AFactThatSeveralRulesNeedIsCollectedOnce) {
  Workstation machine;
  machine.variables["CUDA_VISIBLE_DEVICES"] = "3";
  const std::vector<ChildRequest> probes =
      probes_for(machine, {.kind = CallFailure{status::no_device}, .call = "cuInit"});
  std::set<std::pair<std::vector<std::string>, Environment>> different;
  for (const ChildRequest& probe : probes) different.emplace(probe.command, probe.environment);
  // One probe asks NVML, one starts CUDA as things are, and one starts it with every GPU visible.
  EXPECT_EQ(probes.size(), 3U);
  EXPECT_EQ(different.size(), 3U);
}

TEST(Supersedes, ALogLeavesTheProgramsOwnUseOfMemoryPossible) {
  const std::vector<Finding> findings =
      diagnose(facts_of_log("CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 23.70 GiB total capacity; "
                            "1.20 GiB already allocated; 9.00 MiB free"))
          .findings;
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(std::pair(findings[1].cause, findings[1].confidence), std::pair(Cause::OutOfMemory, Confidence::Possible));
}

TEST(Supersedes, NoTwoCausesHideEachOther) {
  for (const Rule* rule : all_rules()) {
    for (const Cause hidden : rule->supersedes)
      EXPECT_FALSE(one_of(rule->page.cause, all_rules()[static_cast<std::size_t>(hidden)]->supersedes));
  }
}

TEST(Catalogue, EachRuleStandsInTheRowOfItsCause) {
  for (std::size_t row = 0; row < all_rules().size(); ++row)
    EXPECT_EQ(all_rules()[row]->page.cause, static_cast<Cause>(row));
}

nlohmann::json fix_for_hidden_devices(const std::string& shell) {
  Workstation machine;
  machine.variables = {{"CUDA_VISIBLE_DEVICES", "3"}, {"SHELL", shell}};
  machine.init = [](const ChildRequest& probe) { return probe.environment.contains("CUDA_VISIBLE_DEVICES") ? 100 : 0; };
  const Facts facts = machine.run_failing_init(status::no_device);
  return nlohmann::json::parse(render_json(diagnose(facts), facts))["findings"][0]["fixes"][0];
}

TEST(Actions, AreTheSameDataWhateverTheShell) {
  const nlohmann::json action{{"kind", "unset-env"}, {"name", "CUDA_VISIBLE_DEVICES"}};
  for (const auto& [shell, command] :
       {std::pair("/bin/bash", "unset CUDA_VISIBLE_DEVICES"), std::pair("/usr/bin/fish", "set -e CUDA_VISIBLE_DEVICES"),
        std::pair("/bin/tcsh", "unsetenv CUDA_VISIBLE_DEVICES")}) {
    const nlohmann::json fix = fix_for_hidden_devices(shell);
    EXPECT_EQ(fix["action"], action);
    EXPECT_EQ(fix["command"], command);
  }
}

}  // namespace
}  // namespace cuwhy::testing
