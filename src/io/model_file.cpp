#include "io/model_file.h"

#include "io/gltf.h"

namespace svetlo {

Model read_model(const std::filesystem::path& path, const LoadOptions& options, ThreadPool& pool) {
  return read_gltf(path, pool, options);
}

}  // namespace svetlo
