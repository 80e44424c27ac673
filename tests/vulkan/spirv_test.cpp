// Structs that the host fills must have the same layout in every compiled shader.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "graph/work.h"
#include "vulkan/shaders/params.h"
#include "vulkan/spirv.h"

namespace svetlo {
namespace {

// The size of each named struct that is an array's element, or a uniform block's one member.
class Layouts {
 public:
  explicit Layouts(std::span<const uint32_t> words) {
    for (size_t at = 5; at < words.size(); at += words[at] >> 16) read(words.subspan(at, words[at] >> 16));
  }

  std::map<std::string, uint32_t> sizes;

 private:
  void read(std::span<const uint32_t> op) {
    enum : uint32_t { kName = 5, kInt = 21, kFloat = 22, kVector = 23, kArray = 28, kRuntimeArray = 29, kStruct = 30 };
    enum : uint32_t { kForwardPointer = 39, kConstant = 43, kDecorate = 71, kMemberDecorate = 72 };
    constexpr uint32_t kArrayStride = 6;
    constexpr uint32_t kOffset = 35;
    const uint32_t code = op[0] & 0xFFFF;
    if (code == kName) names_[op[1]] = reinterpret_cast<const char*>(&op[2]);
    if (code == kDecorate && op[2] == kArrayStride) strides_[op[1]] = op[3];
    if (code == kMemberDecorate && op[3] == kOffset) last_offsets_[op[1]] = op[4];
    if (code == kConstant) constants_[op[2]] = op[3];
    if (code == kInt || code == kFloat) bytes_[op[1]] = op[2] / 8;
    if (code == kForwardPointer) bytes_[op[1]] = 8;
    if (code == kVector) bytes_[op[1]] = bytes_[op[2]] * op[3];
    if (code == kArray) bytes_[op[1]] = strides_[op[1]] * constants_[op[3]];
    if (code == kStruct) bytes_[op[1]] = last_offsets_[op[1]] + bytes_[op.back()];
    if (code == kStruct && (names_[op[1]] == "Params" || names_[op[1]] == "Launch"))
      sizes[names_[op[2]]] = bytes_[op[2]];
    if (code == kRuntimeArray && names_.contains(op[2])) sizes[names_[op[2]]] = strides_[op[1]];
  }

  std::map<uint32_t, std::string> names_;
  std::map<uint32_t, uint32_t> strides_, last_offsets_, constants_, bytes_;
};

// The compiler refuses hidden padding on the host, so equal sizes mean equal offsets.
TEST(Spirv, EveryShaderHasTheHostsLayouts) {
  std::map<std::string, size_t> sizes{{"LargeTriangle", 4 * kLargeTriangleWords}};
#define EXPECT(Type) sizes[#Type] = sizeof(Type)
#define ANY_KERNEL(kernel, Params) EXPECT(Params);
#include "kernels/kernels.def"
  EXPECT(Part), EXPECT(Placement), EXPECT(Projection), EXPECT(MaterialData), EXPECT(TextureLayer), EXPECT(LightData);
  EXPECT(SkyPatch), EXPECT(EmitterData), EXPECT(LightNode), EXPECT(Beacon), EXPECT(Cluster), EXPECT(ListedPart);
  EXPECT(LaunchData), EXPECT(DrawParams), EXPECT(ReduceDepthParams), EXPECT(InterleaveParams), EXPECT(InstanceMotion);

  std::set<std::string> seen;
  for (const auto& [shader, words] : vulkan::spirv_modules()) {
    for (const auto& [name, size] : Layouts(words).sizes) {
      EXPECT_EQ(size, sizes[name]) << name << " in " << shader;
      seen.insert(name);
    }
  }
  EXPECT_EQ(seen.size(), sizes.size());
}

}  // namespace
}  // namespace svetlo
