#include "io/gltf.h"

#include <algorithm>

#include "io/gltf/accessor.h"
#include "io/gltf/document.h"
#include "io/gltf/extensions.h"
#include "io/gltf/materials.h"
#include "io/gltf/meshes.h"
#include "io/gltf/nodes.h"
#include "io/gltf/uri.h"

namespace svetlo {
namespace {

/// The accessor's `max` is required, and spares reading the keys; without it, the last key is the latest.
double last_key_time(const gltf::Document& document, const Json& input) {
  if (const Json max = input.follow(document["accessors"])["max"]) return max.at(0).number();
  const gltf::Accessor times(document, input, gltf::kScalar);
  return times.count() == 0 ? 0 : times.read<float>({times.count() - 1, 1}).front();
}

Clip read_clip(const gltf::Document& document, const Json& animation) {
  Clip clip{.name = std::string(animation["name"].text_or(""))};
  for (const Json& sampler : animation["samplers"].items()) {
    clip.seconds = std::max(clip.seconds, last_key_time(document, sampler["input"]));
  }
  return clip;
}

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

Model read_gltf(const std::filesystem::path& path, ThreadPool& pool) {
  const gltf::Document document(path);
  Model model;
  gltf::check_extensions(document, model.warnings);
  const std::vector<Json> meshes = gltf::read_nodes(document, model);
  gltf::read_materials(document, pool, model);
  gltf::read_meshes(document, meshes, pool, model);
  for (const Json& animation : document["animations"].items()) model.clips.push_back(read_clip(document, animation));
  model.source_files = files_of(document, path);
  return model;
}

}  // namespace svetlo
