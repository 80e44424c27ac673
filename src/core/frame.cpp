#include "svetlo/frame.h"

#include <array>

#include "core/fail.h"

namespace svetlo {
namespace {

constexpr std::array<AovInfo, 16> kAovs{{
    {Aov::kColor, "color", ElementType::kUint8, 4},
    {Aov::kHdr, "hdr", ElementType::kFloat32, 4},
    {Aov::kDepth, "depth", ElementType::kFloat32, 1},
    {Aov::kDistance, "distance", ElementType::kFloat32, 1},
    {Aov::kPosition, "position", ElementType::kFloat32, 3},
    {Aov::kNormal, "normal", ElementType::kFloat32, 3},
    {Aov::kCameraNormal, "camera_normal", ElementType::kFloat32, 3},
    {Aov::kAlbedo, "albedo", ElementType::kFloat32, 3},
    {Aov::kUv, "uv", ElementType::kFloat32, 2},
    {Aov::kInstance, "instance", ElementType::kUint32, 1},
    {Aov::kMaterial, "material", ElementType::kUint32, 1},
    {Aov::kLabel, "label", ElementType::kUint32, 1},
    {Aov::kFlow, "flow", ElementType::kFloat32, 2},
    {Aov::kBackwardFlow, "backward_flow", ElementType::kFloat32, 2},
    {Aov::kInstanceMatte, "instance_matte", ElementType::kFloat32, 2 * kMatteRanks},
    {Aov::kMaterialMatte, "material_matte", ElementType::kFloat32, 2 * kMatteRanks},
}};

}  // namespace

std::span<const AovInfo> all_aovs() { return kAovs; }

const AovInfo& aov_info(Aov aov) { return kAovs.at(static_cast<size_t>(aov)); }

Aov parse_aov(std::string_view name) {
  std::vector<std::string_view> names;
  for (const AovInfo& info : kAovs) {
    if (info.name == name) return info.aov;
    names.push_back(info.name);
  }
  fail(ErrorKind::kUsage, "no output is called '{}'; there are {}", name, fmt::join(names, ", "));
}

const Layer& Frame::operator[](Aov aov) const {
  for (const Layer& layer : layers) {
    if (layer.aov == aov) return layer;
  }
  fail(ErrorKind::kUsage, "this frame has no '{}' output", aov_info(aov).name);
}

}  // namespace svetlo
