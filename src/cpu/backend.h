// The CPU device's vector code, of which the program holds one copy for each instruction set.
#pragma once

#include <span>
#include <string_view>

#include "cpu/raster.h"
#include "cpu/rays.h"
#include "cpu/texture.h"

namespace svetlo {

/// What a thread keeps from tile to tile.
struct Worker {
  Tracer tracer;
  SetupCache setups;
  RawArray<std::byte> facets;
  RawArray<std::byte> paths;
};

struct Backend {
  std::string_view name;

  /// Appends those of a part's clusters that may be seen.
  void (*cull_clusters)(const RasterView& view, uint32_t part, Range clusters, std::vector<VisibleCluster>& visible);
  /// Returns whether it drew anything.
  bool (*rasterize)(const RasterParams& params, const BinnedView& bins, const Tile& tile, bool first_round,
                    Worker& worker);
  /// Anything but rasterising.
  void (*run)(const Work& work, const Tile& tile, Worker& worker);
  /// Copies a tile, or the four pixels along its edges, without reading the destination into the cache.
  void (*stream_tile)(const Tile& tile, const ImageView& from, const ImageView& to, int channels, bool edges_only);
  /// Whether an image's first channel has the same bits under `mask` all over the tile.
  bool (*is_constant)(const Tile& tile, const ImageView& image, uint32_t mask);
  void (*trace)(Tracer& tracer, const RayOptions& options, const RayBatch& rays, HitBatch& hits);
  void (*trace_stream)(Tracer& tracer, const RayOptions& options, const RayStream& stream);

  /// These two fill rows inside the border.
  void (*pack_texture_rows)(const Texture& texture, const TextureSources& sources, int first_row, int end_row);
  void (*reduce_texture_rows)(const Texture& texture, int level, bool is_cut_out, int first_row, int end_row);
};

/// Those that this build holds and this processor runs, fastest first.
std::vector<const Backend*> supported_backends();
/// By default the fastest. Throws if there is no such one.
const Backend& find_backend(std::string_view instruction_set = {});

/// Makes the thread treat denormal floats as zero while it lives. Unused lanes are full of them, and some processors
/// take a hundred cycles over each.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  [[maybe_unused]] unsigned saved_ = 0;
};

}  // namespace svetlo
