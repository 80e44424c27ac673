// What the Vulkan device's own shaders take. Valid as C++ and as GLSL.
#ifndef SVETLO_VULKAN_SHADERS_PARAMS_H
#define SVETLO_VULKAN_SHADERS_PARAMS_H

#include "kernels/params/raster.h"

PARAMS_BEGIN

const int kGroupWidth = 16;  // of a workgroup with a thread for each pixel
const int kGroupHeight = 8;
const uint kListGroupSize = 64u;  // of one with a thread for each cluster
const uint kMaxGroups = 65535u;   // with more work than this, each takes several items

const int kMaxBindings = 16;  // a pass's images, and one more

const uint kSecondaryRayMask = 2u;

// Tallies are 64-bit. Rays are spread over all but the first, so that threads seldom meet.
const uint kTallyTriangles = 0u;
const uint kTallies = 1024u;

// What every launch gets. An `Image` names a binding.
struct LaunchData {
  // Each binding's address, and the same again if it may be written. So a store that was not declared faults.
  uvec4 addresses[kMaxBindings + 1];
  ivec2 sizes[kMaxBindings + 1];
  ivec2 picture;
  int first_row;
  Image tallies;  // this and the rest are for launches with rays
  SceneData scene;
  BUFFER(uint) first_triangles;  // for each part
};

// A texture table has four words for each layer: its colour's texture, its data's, its width and its height. For a
// mask it has only the texture. That is kNoId, or a place among the textures with a sampler's number above it.
const int kSamplerShift = 20;
const int kSamplerCount = 3 * 3 * 2;

// Numbers run on from part to part, through all a list's clusters and all its triangles.
struct ListedPart {
  uint part;
  uint cluster_number;
  uint first_cluster;
  uint triangle_number;
  uint first_triangle;
};
DECLARE_BUFFER(ListedPart);

struct DrawList {
  BUFFER(Cluster) clusters;
  BUFFER(float) points;
  BUFFER(uint) corners;
  BUFFER(ListedPart) parts;
  uint part_count;
  uint cluster_count;
};

// Hi-Z: a cell of each level holds the farthest depth of 4x4 of the level before, the first of pixels.
const int kHiZShift = 2;
const int kHiZReach = 8;  // cells across the widest box that a level is asked about

struct ReduceDepthParams {
  Image source;  // fragments for level 0
  Image hi_z;
  int level;
};

// A queue's head, as words: the three of an indirect dispatch, a spare, and a 64-bit count.
const int kQueueCount = 4;
const int kQueueHeadWords = 8;
const int kLargeTriangleWords = 22;

const int kPeelLayers = 4;  // that one walk through its triangles keeps
const int kMinBinShift = 5;

// A fragment is 64 bits, and the greatest wins: a depth key that sorts as an integer, then a triangle's number. 0 is
// none.
struct DrawParams {
  SceneData scene;
  View view;
  DrawList list;
  Frustum frustum;
  ivec2 jitter;
  float min_opacity;
  uint is_late;  // the second phase of culling
  uint large_capacity;
  int bin_shift;
  uint layer;  // among those of the whole pixel
  // Each shader binds those that it uses.
  Image fragments;
  Image hi_z;
  Image was_visible;
  Image tallies;
  Image cluster_head;
  Image cluster_queue;
  Image large_head;
  Image large_queue;
  Image bins;
  Image layer_count;
  Image visibility;
  Image limit;
  Image clearness;
};

struct InterleaveParams {
  Image source;
  int channels;
  Image rows;
};

PARAMS_END
#endif
