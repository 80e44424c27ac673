#include "io/gltf.h"

#include "io/gltf/document.h"
#include "io/gltf/extensions.h"
#include "io/gltf/materials.h"
#include "io/gltf/meshes.h"
#include "io/gltf/nodes.h"
#include "io/gltf/rig.h"
#include "io/gltf/uri.h"

namespace svetlo {
namespace {

/// Also those that the scene does not use: they are the user's all the same.
std::vector<std::filesystem::path> files_of(const gltf::Document& document, const std::filesystem::path& path) {
  std::vector<std::filesystem::path> files{path};
  for (const char* list : {"buffers", "images"}) {
    for (const Json& item : document[list].items()) {
      const std::string_view uri = item["uri"].text_or("data:");
      if (!gltf::is_data_uri(uri)) files.push_back(gltf::file_of_uri(uri, path.parent_path()));
    }
  }
  return files;
}

}  // namespace

Model read_gltf(const std::filesystem::path& path, ThreadPool& pool, const LoadOptions& /*options*/) {
  const gltf::Document document(path);
  Model model;
  gltf::check_extensions(document, model.warnings);
  const gltf::SceneNodes scene = gltf::read_nodes(document, model);
  gltf::read_materials(document, pool, model);
  gltf::read_meshes(document, scene.meshes, pool, model);
  gltf::read_rig(document, scene, model);
  model.source_files = files_of(document, path);
  return model;
}

}  // namespace svetlo
