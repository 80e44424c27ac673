#include "io/mesh/assimp_scene.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <dlfcn.h>

#include <glm/gtc/type_ptr.hpp>

#include <map>

#include "core/fail.h"
#include "io/gltf/warnings.h"

namespace svetlo::mesh {
namespace {

using gltf::warn_once;

struct Library {
  decltype(&aiImportFileEx) import_file = nullptr;
  decltype(&aiGetErrorString) last_error = nullptr;
  decltype(&aiAttachLogStream) attach_log = nullptr;
  decltype(&aiGetMaterialFloatArray) get_floats = nullptr;
  decltype(&aiGetMaterialString) get_string = nullptr;

  Library() {
    void* handle = dlopen(SVETLO_ASSIMP_LIBRARY, RTLD_LAZY);
    const auto bind = [&]<class Function>(Function*& function, const char* name) {
      if (handle != nullptr) function = reinterpret_cast<Function*>(dlsym(handle, name));
      if (function == nullptr) fail(ErrorKind::kBadInput, "this format needs Assimp to be installed: {}", dlerror());
    };
    bind(import_file, "aiImportFileEx");
    bind(last_error, "aiGetErrorString");
    bind(attach_log, "aiAttachLogStream");
    bind(get_floats, "aiGetMaterialFloatArray");
    bind(get_string, "aiGetMaterialString");
  }
};

const Library& assimp() {
  static const Library kLibrary;
  return kLibrary;
}

/// A file system of one file.
struct OneFile : aiFileIO {
  struct Stream : aiFile {
    Bytes bytes;
    size_t place = 0;
  };
  static Stream& stream(aiFile* file) { return *static_cast<Stream*>(file); }

  static size_t read(aiFile* file, char* to, size_t size, size_t count) {
    Stream& from = stream(file);
    count = size == 0 ? 0 : std::min(count, (from.bytes.size() - from.place) / size);
    std::memcpy(to, from.bytes.data() + from.place, size * count);
    from.place += size * count;
    return count;
  }

  static aiReturn seek(aiFile* file, size_t offset, aiOrigin origin) {
    Stream& in = stream(file);
    const size_t place = offset + (origin == aiOrigin_SET ? 0 : origin == aiOrigin_CUR ? in.place : in.bytes.size());
    if (place > in.bytes.size()) return aiReturn_FAILURE;
    in.place = place;
    return aiReturn_SUCCESS;
  }

  static aiFile* open(aiFileIO* system, const char* path, const char* /*mode*/) {
    const auto& self = *static_cast<OneFile*>(system);
    if (path != self.name) return nullptr;
    return new Stream{{.ReadProc = read,
                       .TellProc = [](aiFile* file) { return stream(file).place; },
                       .FileSizeProc = [](aiFile* file) { return stream(file).bytes.size(); },
                       .SeekProc = seek,
                       .FlushProc = [](aiFile*) {}},
                      self.bytes};
  }

  OneFile(std::string file_name, Bytes contents)
      : aiFileIO{open, [](aiFileIO*, aiFile* file) { delete &stream(file); }},
        name(std::move(file_name)),
        bytes(contents) {}

  std::string name;
  Bytes bytes;
};

/// Assimp goes on after some faults, without what they spoil, and says so only in its log.
void note_error(const char* message, char* warnings) {
  constexpr size_t kMaxNotes = 3;
  auto& notes = *reinterpret_cast<std::vector<std::string>*>(warnings);
  std::string_view text = message;
  if (!text.starts_with("Error") || notes.size() >= kMaxNotes) return;
  // These change nothing in the picture.
  for (const char* harmless : {"no material assigned", "ignoring additional"}) {
    if (text.find(harmless) != std::string_view::npos) return;
  }
  text.remove_prefix(std::min(text.size(), text.find(": ") + 2));
  warn_once(notes, fmt::format("Assimp: {}", text.substr(0, text.find('\n'))));
}

dmat4 to_matrix(const aiMatrix4x4& rows) { return glm::transpose(glm::make_mat4(&rows.a1)); }

std::string file_name_of(std::string_view path) { return std::string(path.substr(path.find_last_of("/\\") + 1)); }

class MaterialReader {
 public:
  MaterialReader(const aiMaterial& material, const aiScene& source, AssimpScene& scene)
      : material_(material), source_(source), scene_(scene) {}

  ClassicMaterial read() {
    ClassicMaterial result{.name = text(AI_MATKEY_NAME)};
    if (result.name == AI_DEFAULT_MATERIAL_NAME) return {.name = default_material().name};
    ClassicFactors& factors = result.factors;
    const std::optional<vec4> diffuse = floats(AI_MATKEY_COLOR_DIFFUSE);
    factors.diffuse = floats(AI_MATKEY_BASE_COLOR) ? floats(AI_MATKEY_BASE_COLOR) : diffuse;
    factors.specular = floats(AI_MATKEY_COLOR_SPECULAR);
    factors.emission = floats(AI_MATKEY_COLOR_EMISSIVE).value_or(vec4(0));
    factors.shininess = number(AI_MATKEY_SHININESS);
    factors.opacity = number(AI_MATKEY_OPACITY).value_or(diffuse.value_or(vec4(1)).w);
    // Assimp derives a roughness from any shininess, so only metalness tells of a physically based material.
    factors.metallic = number(AI_MATKEY_METALLIC_FACTOR);
    if (factors.metallic) factors.roughness = number(AI_MATKEY_ROUGHNESS_FACTOR);
    result.maps[kDiffuseMap] = map({aiTextureType_BASE_COLOR, aiTextureType_DIFFUSE});
    result.maps[kOpacityMap] = map({aiTextureType_OPACITY});
    result.maps[kNormalMap] = map({aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA, aiTextureType_HEIGHT});
    result.maps[kEmissionMap] = map({aiTextureType_EMISSION_COLOR, aiTextureType_EMISSIVE});
    result.maps[kSpecularMap] = map({aiTextureType_SPECULAR});
    result.maps[kRoughnessMap] = map({aiTextureType_DIFFUSE_ROUGHNESS});
    result.maps[kMetallicMap] = map({aiTextureType_METALNESS});
    return result;
  }

 private:
  std::optional<vec4> floats(const char* key, unsigned type, unsigned index) const {
    std::array<ai_real, 8> values{0, 0, 0, 1};
    unsigned count = 4;
    if (assimp().get_floats(&material_, key, type, index, values.data(), &count) != aiReturn_SUCCESS) return {};
    return glm::make_vec4(values.data());
  }

  std::optional<float> number(const char* key, unsigned type, unsigned index) const {
    const std::optional<vec4> values = floats(key, type, index);
    return values ? std::optional(values->x) : std::nullopt;
  }

  std::string text(const char* key, unsigned type, unsigned index) const {
    aiString value;
    assimp().get_string(&material_, key, type, index, &value);
    return value.C_Str();
  }

  Wrap wrap(const char* key, unsigned type, unsigned index) const {
    const float mode = number(key, type, index).value_or(0);
    return mode == static_cast<float>(aiTextureMapMode_Wrap)     ? Wrap::kRepeat
           : mode == static_cast<float>(aiTextureMapMode_Mirror) ? Wrap::kMirror
                                                                 : Wrap::kClamp;
  }

  /// An embedded texture is referred to as "*N", or by the file that it came from.
  [[nodiscard]] std::string texture_name(const std::string& reference) const {
    for (size_t i = 0; i < scene_.textures.size(); ++i) {
      if (reference == fmt::format("*{}", i) ||
          file_name_of(reference) == file_name_of(source_.mTextures[i]->mFilename.C_Str()))
        return scene_.textures[i].name;
    }
    return reference;
  }

  [[nodiscard]] TextureMap map(std::initializer_list<aiTextureType> types) const {
    for (const aiTextureType type : types) {
      const std::string reference = text(AI_MATKEY_TEXTURE(type, 0));
      if (reference.empty()) continue;
      const vec4 transform = floats(AI_MATKEY_UVTRANSFORM(type, 0)).value_or(vec4(0, 0, 1, 1));
      return {texture_name(reference),
              {.set = number(AI_MATKEY_UVWSRC(type, 0)) == 1.0F ? 1U : 0U,
               .offset = {transform.x, transform.y},
               .scale = {transform.z, transform.w},
               .sampler = {wrap(AI_MATKEY_MAPPINGMODE_U(type, 0)), wrap(AI_MATKEY_MAPPINGMODE_V(type, 0))}}};
    }
    return {};
  }

  const aiMaterial& material_;
  const aiScene& source_;
  AssimpScene& scene_;
};

AssimpScene::Mesh read_mesh(const aiMesh& source) {
  const auto copy = [&](auto& to, const auto* from, const auto& convert) {
    if (from == nullptr) return;
    to.reserve(source.mNumVertices);
    for (const auto& value : std::span(from, source.mNumVertices)) to.push_back(convert(value));
  };
  const auto to_vec3 = [](const aiVector3D& v) { return vec3(v.x, v.y, v.z); };
  AssimpScene::Mesh mesh{.material = source.mMaterialIndex};
  copy(mesh.positions, source.mVertices, to_vec3);
  copy(mesh.normals, source.mNormals, to_vec3);
  for (size_t set = 0; set < mesh.uvs.size(); ++set)
    copy(mesh.uvs[set], source.mTextureCoords[set], [](const aiVector3D& uv) { return vec2(uv.x, 1 - uv.y); });
  copy(mesh.colors, source.mColors[0], [](const aiColor4D& c) { return vec4(c.r, c.g, c.b, c.a); });
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    mesh.face_sizes.push_back(face.mNumIndices);
    mesh.corners.insert(mesh.corners.end(), face.mIndices, face.mIndices + face.mNumIndices);
  }
  return mesh;
}

using Places = std::map<std::string, dmat4>;  // of nodes, by name

/// A skinned mesh is where its bones put it, which need not be where its vertices were modelled.
void follow_bones(const aiMesh& source, const Places& places, const dmat4& world_from_node, AssimpScene::Mesh& mesh) {
  std::vector<dmat4> sums(mesh.positions.size(), dmat4(0));
  for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) {
    const auto place = places.find(bone->mName.C_Str());
    if (place == places.end()) continue;
    const dmat4 motion = glm::inverse(world_from_node) * place->second * to_matrix(bone->mOffsetMatrix);
    for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights))
      sums.at(weight.mVertexId) += motion * static_cast<double>(weight.mWeight);
  }
  for (size_t vertex = 0; vertex < sums.size(); ++vertex) {
    if (!(sums[vertex][3][3] > 0)) continue;
    const dmat4 motion = sums[vertex] / sums[vertex][3][3];
    mesh.positions[vertex] = transform_point(motion, mesh.positions[vertex]);
    if (!mesh.normals.empty()) mesh.normals[vertex] = dvec3(mesh.normals[vertex]) * glm::inverse(dmat3(motion));
  }
}

void read_nodes(const aiNode& node, const dmat4& world_from_node, Places& places, AssimpScene& scene) {
  places.emplace(node.mName.C_Str(), world_from_node);
  if (node.mNumMeshes > 0)
    scene.nodes.push_back({node.mName.C_Str(), world_from_node, {node.mMeshes, node.mMeshes + node.mNumMeshes}});
  for (const aiNode* child : std::span(node.mChildren, node.mNumChildren))
    read_nodes(*child, world_from_node * to_matrix(child->mTransformation), places, scene);
}

/// FBX says it outright. For COLLADA, Assimp gives the root the turn that would bring it to +Y.
dvec3 find_up(const aiScene& scene) {
  int32_t axis = 0;
  int32_t sign = 1;
  if (scene.mMetaData == nullptr || !scene.mMetaData->Get("UpAxis", axis) || axis < 0 || axis > 2)
    return glm::transpose(to_matrix(scene.mRootNode->mTransformation))[1];
  scene.mMetaData->Get("UpAxisSign", sign);
  return dmat3(sign)[axis];
}

}  // namespace

void load_assimp() { assimp(); }

AssimpScene import_with_assimp(Bytes file, std::string_view extension) {
  AssimpScene scene;
  const aiLogStream log{note_error, reinterpret_cast<char*>(&scene.warnings)};
  assimp().attach_log(&log);
  OneFile system(fmt::format("model{}", extension), file);
  const aiScene* source = assimp().import_file(system.name.c_str(), 0, &system);
  if (source == nullptr || source->mRootNode == nullptr)
    return {.error = fmt::format("Assimp: {}", assimp().last_error())};

  // For a file with no meshes, Assimp makes one of the nodes.
  if ((source->mFlags & AI_SCENE_FLAGS_INCOMPLETE) != 0) return scene;

  for (const aiTexture* texture : std::span(source->mTextures, source->mNumTextures)) {
    // One with a height is not a file's bytes but bare pixels, which none of these formats holds.
    const std::string_view bytes(reinterpret_cast<const char*>(texture->pcData),
                                 texture->mHeight == 0 ? texture->mWidth : 0);
    scene.textures.push_back(
        {fmt::format("*{} {}", scene.textures.size(), file_name_of(texture->mFilename.C_Str())), std::string(bytes)});
  }
  for (const aiMaterial* material : std::span(source->mMaterials, source->mNumMaterials))
    scene.materials.push_back(MaterialReader(*material, *source, scene).read());
  for (const aiMesh* mesh : std::span(source->mMeshes, source->mNumMeshes)) {
    scene.meshes.push_back(read_mesh(*mesh));
    if (mesh->mNumAnimMeshes > 0) warn_once(scene.warnings, "morph targets are left out");
  }
  // The root's transform is Assimp's own change of units and axes. Without it, the coordinates are the file's.
  Places places;
  read_nodes(*source->mRootNode, dmat4(1), places, scene);
  scene.up = find_up(*source);
  std::vector<bool> is_posed(scene.meshes.size());
  for (const AssimpScene::Node& node : scene.nodes) {
    for (const uint32_t mesh : node.meshes) {
      if (is_posed.at(mesh) || !source->mMeshes[mesh]->HasBones()) continue;
      follow_bones(*source->mMeshes[mesh], places, node.world_from_node, scene.meshes[mesh]);
      is_posed[mesh] = true;
    }
  }
  for (const auto& [count, what] : {std::pair(source->mNumAnimations, "animations"),
                                    {source->mNumCameras, "cameras"},
                                    {source->mNumLights, "lights"}}) {
    if (count > 0) scene.warnings.push_back(fmt::format("its {} are left out; a glTF export would keep them", what));
  }
  return scene;
}

}  // namespace svetlo::mesh
