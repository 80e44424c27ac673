#include "io/environment_file.h"
#include "support.h"

namespace svetlo {
namespace {

class Radiance : public FolderTest {
 protected:
  EnvironmentMap read(const std::string& contents) { return read_environment(put("sky.any", contents)); }

  static std::string picture(std::string_view resolution, const std::vector<uint8_t>& data) {
    return fmt::format("#?RADIANCE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n{}\n{}", resolution, raw(data));
  }

  // Red is a run, green is literal, blue is both, and the exponent is a run.
  const std::string run_length =
      picture("-Y 1 +X 8", {2, 2, 0, 8, 136, 128, 8, 0, 1, 2, 3, 4, 5, 6, 7, 135, 9, 1, 64, 136, 136});
};

TEST_F(Radiance, FlatScanlines) {
  const EnvironmentMap map = read(picture("-Y 3 +X 1", {128, 64, 32, 129, 9, 9, 9, 0, 128, 0, 0, 149}));
  EXPECT_EQ(map.size, (Size{1, 3}));
  EXPECT_THAT(map.radiance, ElementsAre(vec3(1, 0.5, 0.25), vec3(0), vec3(1 << 20, 0, 0)));
}

TEST_F(Radiance, RunLengthScanlines) {
  const EnvironmentMap map = read(run_length);
  ASSERT_EQ(map.radiance.size(), 8);
  EXPECT_EQ(map.radiance[1], vec3(128, 1, 9));
  EXPECT_EQ(map.radiance[7], vec3(128, 7, 64));
}

TEST_F(Radiance, EveryTruncationIsAnError) {
  for (size_t size = 2; size < run_length.size(); ++size) {
    expect_error([&] { read(run_length.substr(0, size)); }, ErrorKind::kBadInput,
                 "sky.any: the Radiance picture ends early");
  }
}

TEST_F(Radiance, FaultsAreNamed) {
  expect_error([&] { read("P6"); }, ErrorKind::kBadInput, "not a Radiance (.hdr) or OpenEXR picture");
  expect_error([&] { read("#?RGBE\nFORMAT=32-bit_rle_xyze\n\n"); }, ErrorKind::kBadInput, "FORMAT");
  expect_error([&] { read(picture("+X 1 -Y 1", {})); }, ErrorKind::kBadInput, "resolution line");
  expect_error([&] { read(picture("-Y 0 +X 1", {})); }, ErrorKind::kBadInput, "is empty");
  expect_error([&] { read(picture("-Y 1 +X 99999", {})); }, ErrorKind::kLimit, "past the limit");
  expect_error([&] { read(picture("-Y 1 +X 8", {2, 2, 0, 9})); }, ErrorKind::kBadInput, "wrong length");
  expect_error([&] { read(picture("-Y 1 +X 8", {2, 2, 0, 8, 137, 0})); }, ErrorKind::kBadInput, "a run does not fit");
}

TEST_F(Radiance, SurvivesCorruption) {
  expect_survives_mutation(run_length, 1000, [&](const std::string& mutant) { read(mutant); });
}

}  // namespace
}  // namespace svetlo
