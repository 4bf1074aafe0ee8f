#include "triage/compatibility.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "knowledge/releases.hpp"

namespace cuwhy {
namespace {

Image sass(int architecture, const char* suffix = "") { return {ImageKind::MachineCode, architecture, suffix}; }
Image ptx(int architecture, const char* suffix = "", int version = 70) {
  return {ImageKind::Ptx, architecture, suffix, version};
}

Fit fit_of(const Binary& binary, int gpu, int cuda = 0) {
  return assess(binary, gpu, cuda != 0 ? std::optional(TargetDriver{.cuda = cuda}) : std::nullopt).fit;
}

Binary with_unit(std::vector<Image> images) { return {.code = {{.images = std::move(images), .units = 1}}}; }

TEST(Compatibility, WhichImageRunsWhere) {
  using enum Fit;
  const std::vector<std::tuple<Image, int, Fit>> table{
      {sass(80), 89, Native},
      {sass(86), 80, Fails},
      {sass(89), 90, Fails},
      {sass(100), 120, Fails},
      {sass(90, "a"), 90, Native},
      {sass(100, "a"), 103, Fails},
      {ptx(90, "a"), 100, Fails},
      {sass(100, "f"), 103, Native},
      {ptx(100, "f"), 107, Jit},
      {ptx(100, "f"), 120, Fails},
      {ptx(121, "f"), 120, Fails},
      {ptx(120), 100, Fails},
      {ptx(103), 110, Jit},
      {sass(80), 87, Unknown},
      {sass(87), 89, Unknown},
      {ptx(87), 89, Jit},
      {sass(101), 110, Native},
      {ptx(101, "a"), 110, Jit},
      {sass(100), 101, Fails},
      {{ImageKind::Other, 90}, 90, Unknown},
      {{ImageKind::LinkTimeIr, 80}, 90, Unknown},
  };
  for (const auto& [image, gpu, fit] : table)
    EXPECT_EQ(fit_of(with_unit({image}), gpu), fit) << image.architecture << image.suffix << " on " << gpu;
}

TEST(Compatibility, MinorVersionCompatibilityCoversOnlyPlainMachineCode) {
  Binary binary = with_unit({sass(80), ptx(80, "", 88)});
  binary.runtime = 12090;
  EXPECT_EQ(fit_of(binary, 86, 12020), Fit::Native);
  EXPECT_EQ(assess(binary, 90, TargetDriver{.cuda = 12020}).obstacle, Obstacle::PtxTooNew);
  EXPECT_EQ(assess(binary, 86, TargetDriver{.cuda = 11080}).obstacle, Obstacle::RuntimeTooNew);
  binary.code[0].images[0].zstd = true;
  EXPECT_EQ(assess(binary, 86, TargetDriver{.cuda = 12020}).obstacle, Obstacle::Zstd);
  EXPECT_EQ(fit_of(binary, 86, 12040), Fit::Native);
}

TEST(Compatibility, OldRuntimesNeedTheirMinorVersionToo) {
  EXPECT_EQ(fit_of({.dependencies = {{"libcudart.so.10.2"}}}, 75, 10010), Fit::Fails);
  EXPECT_EQ(fit_of({.dependencies = {{"cudart64_102.dll"}}}, 75, 10020), Fit::NoDeviceCode);
}

TEST(Compatibility, AStrayImageIsNotSupport) {
  const Binary library{.code = {{.images = {sass(70)}, .units = 2},
                                {.images = {sass(75)}, .units = 473},
                                {.images = {sass(90)}, .units = 600}},
                       .product = "cuDNN"};
  EXPECT_EQ(fit_of(library, 70), Fit::Fails);
  EXPECT_EQ(fit_of(library, 75), Fit::Native);
  EXPECT_EQ(fit_of({.code = library.code}, 75), Fit::Partial);
}

TEST(Compatibility, OnlyADeviceLinkedUnitCanBeLinkedAnew) {
  Binary binary{.code = {{Placement::Linked, {sass(80)}, 1}, {Placement::Relocatable, {sass(80), ptx(80)}, 2}}};
  EXPECT_EQ(fit_of(binary, 90), Fit::Jit);
  binary.code.push_back({Placement::Ordinary, {sass(80)}, 1});
  EXPECT_EQ(fit_of(binary, 90), Fit::Partial);
  binary.code.back().placement = Placement::Relocatable;
  EXPECT_EQ(fit_of(binary, 90), Fit::Fails);
}

rc::Gen<int> any_gpu() { return rc::gen::element(75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121); }

Image any_image() {
  const char* suffix = *rc::gen::element<const char*>("", "", "a", "f");
  return *rc::gen::arbitrary<bool>() ? sass(*any_gpu(), suffix) : ptx(*any_gpu(), suffix, *rc::gen::inRange(70, 95));
}

RC_GTEST_PROP(Compatibility, AnotherImageInAUnitNeverMakesItWorse, ()) {
  const Image first = any_image();
  const int gpu = *any_gpu();
  RC_ASSERT(fit_of(with_unit({first, any_image()}), gpu) <= fit_of(with_unit({first}), gpu));
}

RC_GTEST_PROP(Compatibility, ANewerDriverNeverMakesItWorse, ()) {
  const Binary binary = with_unit({any_image(), any_image()});
  const int gpu = *any_gpu();
  const std::size_t older = *rc::gen::inRange<std::size_t>(0, all_releases().size() - 1);
  RC_ASSERT(fit_of(binary, gpu, all_releases()[older + 1].cuda) <= fit_of(binary, gpu, all_releases()[older].cuda));
}

RC_GTEST_PROP(Compatibility, ALinkStubChangesNothing, ()) {
  Binary binary = with_unit({any_image()});
  const int gpu = *any_gpu();
  const Fit before_stub = fit_of(binary, gpu);
  binary.code.push_back({.images = {any_image()}, .units = 1, .has_code = false});
  RC_ASSERT(fit_of(binary, gpu) == before_stub);
}

}  // namespace
}  // namespace cuwhy
