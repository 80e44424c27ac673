// What one instruction set's translation units offer each other and its Backend.
#pragma once

#include "cpu/backend.h"
#include "cpu/simd/target.h"

SIMD_BEGIN_IN(single)

void cull_clusters(const RasterView& view, uint32_t part, Range clusters, std::vector<VisibleCluster>& visible);
const SetupTriangles& set_up_cluster(const BinnedView& bins, uint32_t index, SetupCache& cache);
bool rasterize(const RasterParams& params, const BinnedView& bins, const Tile& tile, bool first_round, Worker& worker);

void trace(Tracer& tracer, const RayOptions& options, const RayBatch& rays, HitBatch& hits);
void trace_stream(Tracer& tracer, const RayOptions& options, const RayStream& stream);

void pack_texture_rows(const Texture& texture, const TextureSources& sources, int first_row, int end_row);
void reduce_texture_rows(const Texture& texture, int level, bool is_cut_out, int first_row, int end_row);

void stream_tile(const Tile& tile, const ImageView& from, const ImageView& to, int channels, bool edges_only);
bool is_constant(const Tile& tile, const ImageView& image, uint32_t mask);
void run(const ReadBackParams& params, const Tile& tile, Worker& worker);

SIMD_END

// Whether on one register or two.
SIMD_BEGIN_IN(runners)

#define ANY_KERNEL(kernel, Params) void run(const Params& params, const Tile& tile, Worker& worker);
#include "kernels/kernels.def"

SIMD_END
