#include "io/gltf/draco.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace svetlo::gltf {
namespace {

// A regular grid compresses to almost nothing, but a few bytes must not command gigabytes.
constexpr size_t kMaxUnbackedCount = size_t{1} << 22;
constexpr size_t kMaxCountPerByte = 256;

std::optional<ComponentType> component_type_of(draco::DataType type) {
  switch (type) {
    case draco::DT_INT8:
      return ComponentType::kInt8;
    case draco::DT_UINT8:
      return ComponentType::kUint8;
    case draco::DT_INT16:
      return ComponentType::kInt16;
    case draco::DT_UINT16:
      return ComponentType::kUint16;
    case draco::DT_INT32:  // glTF has no such type, but some encoders put joints in it
    case draco::DT_UINT32:
      return ComponentType::kUint32;
    case draco::DT_FLOAT32:
      return ComponentType::kFloat;
    default:
      return std::nullopt;
  }
}

/// One value for each point. Draco does not check that damaged data leaves its maps in range.
SharedBytes unpack(const draco::PointAttribute& attribute, uint32_t points, const Json& extension) {
  const size_t width = static_cast<size_t>(draco::DataTypeLength(attribute.data_type())) * attribute.num_components();
  const draco::DataBuffer* buffer = attribute.buffer();
  const bool is_sound = buffer != nullptr && width > 0 && attribute.byte_offset() == 0 &&
                        static_cast<size_t>(attribute.byte_stride()) == width &&
                        (attribute.is_mapping_identity() || attribute.indices_map_size() >= points);
  const size_t values = is_sound ? std::min(attribute.size(), buffer->data_size() / width) : 0;
  const auto value_of = [&](uint32_t point) { return attribute.mapped_index(draco::PointIndex(point)).value(); };
  for (uint32_t point = 0; point < points; ++point) {
    if (!is_sound || value_of(point) >= values)
      extension.reject("attribute {} has no value for vertex {}", attribute.unique_id(), point);
  }
  Block block = allocate_block(width * points);
  for (uint32_t point = 0; point < points; ++point)
    std::memcpy(block.get() + width * point, buffer->data() + width * value_of(point), width);
  return {std::move(block), width * points};
}

/// Draco allocates for as many points and faces as its header claims.
void check_counts(draco::DecoderBuffer buffer, const Json& extension) {
  const size_t limit = kMaxUnbackedCount + kMaxCountPerByte * buffer.remaining_size();
  draco::DracoHeader header{};
  bool is_sound = draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok();
  const bool is_mesh = header.encoder_type == draco::TRIANGULAR_MESH;
  if (is_sound && is_mesh && std::pair<int, int>(header.version_major, header.version_minor) < std::pair(2, 2))
    extension.reject("glTF needs version 2.2 of Draco's format, not {}.{}", header.version_major, header.version_minor);
  if (draco::GeometryMetadata unused; is_sound && (header.flags & METADATA_FLAG_MASK) != 0)
    is_sound = draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &unused);

  std::array<uint32_t, 2> counts{};
  if (is_mesh) {
    uint8_t traversal = 0;
    is_sound = is_sound && (header.encoder_method != draco::MESH_EDGEBREAKER_ENCODING || buffer.Decode(&traversal));
    for (uint32_t& count : counts) is_sound = is_sound && draco::DecodeVarint(&count, &buffer);
  } else {
    is_sound = is_sound && buffer.Decode(counts.data());
  }
  if (!is_sound || std::ranges::max(counts) > limit) extension.reject("the compressed data has a damaged header");
}

std::unique_ptr<draco::PointCloud> decode(Bytes bytes, const Json& extension) try {
  draco::DecoderBuffer buffer;
  const std::string_view data = text_of(bytes);
  buffer.Init(data.data(), data.size());
  check_counts(buffer, extension);
  auto result = draco::Decoder().DecodePointCloudFromBuffer(&buffer);  // a mesh is a kind of cloud
  if (!result.ok()) extension.reject("the compressed data is damaged: {}", result.status().error_msg_string());
  return std::move(result).value();
} catch (const std::logic_error&) {
  extension.reject("the compressed data is damaged");
} catch (const std::bad_alloc&) {
  fail(ErrorKind::kLimit, "{}: the data is damaged, or does not fit in memory", extension.location());
}

}  // namespace

DracoGeometry decode_draco(const Document& document, const Json& extension) {
  const SharedBytes bytes = document.read_view(extension["bufferView"].follow(document["bufferViews"]));
  const std::unique_ptr<draco::PointCloud> cloud = decode(bytes.span(), extension);
  DracoGeometry geometry{.vertex_count = cloud->num_points()};
  if (const auto* mesh = dynamic_cast<const draco::Mesh*>(cloud.get())) {
    std::vector<uint32_t>& indices = geometry.triangles.emplace();
    indices.reserve(size_t{3} * mesh->num_faces());
    for (draco::FaceIndex face(0); face < mesh->num_faces(); ++face) {
      for (const draco::PointIndex& corner : mesh->face(face)) indices.push_back(corner.value());
    }
  }
  for (int index = 0; index < cloud->num_attributes(); ++index) {
    const draco::PointAttribute* attribute = cloud->attribute(index);
    const auto type = attribute != nullptr ? component_type_of(attribute->data_type()) : std::nullopt;
    if (!type) continue;
    geometry.attributes[attribute->unique_id()] = {unpack(*attribute, cloud->num_points(), extension), *type,
                                                   attribute->num_components()};
  }
  return geometry;
}

}  // namespace svetlo::gltf
