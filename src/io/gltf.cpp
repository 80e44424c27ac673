#include "io/gltf.h"

#include "io/gltf/choice.h"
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
void mention_files(const gltf::Document& document) {
  for (const char* list : {"buffers", "images"}) {
    for (const Json& item : document[list].items()) {
      const std::string_view uri = item["uri"].text_or("data:");
      if (!gltf::is_data_uri(uri)) document.assets().mention(uri);
    }
  }
}

}  // namespace

Model read_gltf(const std::filesystem::path& path, ThreadPool& pool, const LoadOptions& options) {
  const gltf::Document document(path, options);
  Model model{.scenes = gltf::names_in(document["scenes"]),
              .variants = gltf::names_in(document["extensions"]["KHR_materials_variants"]["variants"])};
  gltf::check_extensions(document, model.warnings);
  std::optional<uint32_t> chosen_scene;
  std::optional<uint32_t> variant;
  if (options.scene) chosen_scene = gltf::find_choice(model.scenes, *options.scene, "scene");
  if (options.variant) variant = gltf::find_choice(model.variants, *options.variant, "variant");

  const gltf::SceneNodes scene = gltf::read_nodes(document, chosen_scene, model);
  gltf::read_materials(document, pool, model);
  gltf::read_meshes(document, scene.meshes, variant, pool, model);
  gltf::read_rig(document, scene, model);
  mention_files(document);
  document.assets().finish(model);
  return model;
}

}  // namespace svetlo
