// The GPU's side of the kernel dialect: one invocation is one lane. src/cpu/simd/ documents each primitive.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require

#include "kernels/params/surface.h"
#include "vulkan/shaders/params.h"

#define KERNELS_BEGIN
#define KERNELS_END
#define KERNEL
#define LARGE_KERNEL
#define UNROLLED
#define IN(T) T
#define UNUSED(T) T
// Not `out`, which would spoil what a function leaves alone.
#define OUT(T) inout T
#define INOUT(T) inout T
#define FOR_ANY_REAL
#define OF_REAL(Struct) Struct
#define Real double

// The items are the thread's own globals: in the state, they would be copied at every call.
#define DECLARE_STACK(Type, Item, capacity) \
  struct Type { int unused; };              \
  Item Type##_items[capacity]
#define STACK_ITEM(Type, stack, index) Type##_items[index]

#define Bool bool
#define Float float
#define Int int
#define Uint uint
#define Vec2 vec2
#define Vec3 vec3
#define Vec4 vec4
#define UVec4 uvec4
#define Pixel ivec2

// A function and not `?:`, so that both arms are evaluated, as they are on the CPU.
#define DEFINE_SELECT(T) T select(bool condition, T a, T b) { return condition ? a : b; }
DEFINE_SELECT(float)
DEFINE_SELECT(int)
DEFINE_SELECT(uint)
DEFINE_SELECT(vec2)
DEFINE_SELECT(vec3)
DEFINE_SELECT(vec4)

bool any_lane(bool condition) { return condition; }
bool all_lanes(bool condition) { return condition; }
uint first_lane(uint value) { return value; }
uint first_lane(uint value, bool condition) { return value; }

uint as_bits(float x) { return floatBitsToUint(x); }
float as_float(uint bits) { return uintBitsToFloat(bits); }
float rough_inversesqrt(float x) { return inversesqrt(x); }
int round_to_int(float x) { return int(roundEven(x)); }
float copy_sign(float magnitude, float sign) {
  return as_float((as_bits(magnitude) & 0x7FFFFFFFu) | (as_bits(sign) & 0x80000000u));
}

// A macro, since glslang cannot tell buffer references apart when it resolves an overload.
#define fetch(source, index) ((source).items[index])

#define FETCH_MEMBER(source, index, member) ((source).items[index].member)

struct Vec4Pair {
  vec4 first;
  vec4 second;
};
struct Vec3Pair {
  vec3 first;
  vec3 second;
};
Vec4Pair fetch_pair(BUFFER(vec4) source, uint index) { return Vec4Pair(source.items[index], source.items[index + 1u]); }
Vec3Pair fetch_pair3(BUFFER(vec3) source, uint index) { return Vec3Pair(source.items[index], source.items[index + 1u]); }

// With an index that varies, each thread would first copy the table to its own memory.
#define EITHER(bit, low, high) select((index & bit) == 0, low, high)
#define AMONG_2(first) EITHER(1, table.values[first], table.values[first + 1])
#define AMONG_4(first) EITHER(2, AMONG_2(first), AMONG_2(first + 2))
#define AMONG_8(first) EITHER(4, AMONG_4(first), AMONG_4(first + 4))
int look_up(SmallTable table, int index) { return EITHER(8, AMONG_8(0), AMONG_8(8)); }

// Each pixel sets up its own facet, anchored at its sample. Some fields hold integers, which a driver might flush to
// zero if they travelled as floats.
struct Facet {
  uint fields[kFacetFields];
};
#define FacetSlots Facet
#define OwnFacet Facet
Facet slots_of(Facet own) { return own; }
Facet facet_of(Facet own, Facet filled) { return filled; }
void put(inout Facet facet, int field, float value) { facet.fields[field] = as_bits(value); }
float get(Facet facet, int field) { return as_float(facet.fields[field]); }
vec2 offset_from_anchor(Facet facet) { return vec2(0.0); }

layout(set = 0, binding = 0, scalar) uniform Launch { LaunchData launch; };
#define DECLARE_PARAMS(Type) layout(set = 0, binding = 1, scalar) uniform Params { Type params; }

uint64_t to_read(Image handle) { return packUint2x32(launch.addresses[handle.binding].xy); }
uint64_t to_write(Image handle) { return packUint2x32(launch.addresses[handle.binding].zw); }

// Images are planes of words, row by row.
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Words { uint items[]; };

int pixel_index(ivec2 at) { return at.y * launch.picture.x + at.x; }
Words plane(uint64_t image, int channel) {
  return Words(image + uint64_t(channel) * uint64_t(4 * launch.picture.x * launch.picture.y));
}

int pixel_x(ivec2 at) { return at.x; }
int pixel_y(ivec2 at) { return at.y; }
bool bound(Image image) { return image.binding != 0u; }
bool is_inside(ivec2 at, int dx, int dy) { return all(lessThan(uvec2(at + ivec2(dx, dy)), uvec2(launch.picture))); }
bool is_well_inside(ivec2 at) { return is_inside(at, -4, -4) && is_inside(at, 4, 4); }

uint load_bits(Image image, ivec2 at, int channel) {
  return plane(to_read(image), channel).items[pixel_index(at)];
}
uint load_bits_near(Image image, ivec2 at, int channel, int dx, int dy) {
  return load_bits(image, clamp(at + ivec2(dx, dy), ivec2(0), launch.picture - 1), channel);
}
bool is_constant_near(Image image, ivec2 at, int channel, uint mask) { return false; }

void store_bits(Image image, ivec2 at, int channel, uint value) {
  plane(to_write(image), channel).items[pixel_index(at)] = value;
}
void store_bits_if(bool condition, Image image, ivec2 at, int channel, uint value) {
  if (condition) store_bits(image, at, channel, value);
}

void store_bits_at(bool condition, Image image, ivec2 at, int channel, int x, int y, uint value) {
  store_bits_if(condition, image, ivec2(x, y), channel, value);
}

void add_at(bool condition, Image image, ivec2 at, int channel, int x, int y, vec4 value) {
  for (int i = 0; i < 4 && condition; ++i) {
    ivec2 pixel = ivec2(x, y);
    store_bits(image, pixel, channel + i, as_bits(as_float(load_bits(image, pixel, channel + i)) + value[i]));
  }
}

#define Window ivec2
struct Tap {
  int index;
  int plane_words;
};

Window window_at(Image image, ivec2 at, int x, int y) { return ivec2(x, y); }
Window single_window(int x, int y) { return ivec2(x, y); }
Tap tap_of(Image image, ivec2 at, Window window, int dx, int dy) {
  ivec2 size = launch.sizes[image.binding];
  ivec2 pixel = clamp(window + ivec2(dx, dy), ivec2(0), size - 1);
  return Tap(pixel.y * size.x + pixel.x, size.x * size.y);
}
uint load_bits(Image image, ivec2 at, int channel, Tap tap) {
  return Words(to_read(image) + uint64_t(channel) * uint64_t(4 * tap.plane_words)).items[tap.index];
}

layout(buffer_reference, scalar, buffer_reference_align = 16) buffer Records { uvec4 items[]; };

uvec4 fetch_record(Image table, ivec2 at, uint index) { return Records(to_read(table)).items[index]; }
void store_record(bool condition, Image table, ivec2 at, uint index, uvec4 value) {
  if (condition) Records(to_write(table)).items[index] = value;
}
void raise_record(bool condition, Image table, ivec2 at, uint index, uvec4 value) {
  for (uint i = 0u; i < 4u && condition; ++i) atomicMax(Words(to_write(table)).items[4u * index + i], value[i]);
}
void add_to_record(bool condition, Image table, ivec2 at, uint index, uvec4 value) {
  for (uint i = 0u; i < 4u && condition; ++i) atomicAdd(Words(to_write(table)).items[4u * index + i], value[i]);
}

layout(set = 1, binding = 0) uniform sampler samplers[kSamplerCount];
layout(set = 1, binding = 1) uniform texture2D textures[];

#include "kernels/probes.h"

// `word` names a texture: see params.h.
vec4 read_texture(uint word, vec2 uv, float level) {
  return textureLod(nonuniformEXT(sampler2D(textures[nonuniformEXT(word & ((1u << kSamplerShift) - 1u))],
                                            samplers[nonuniformEXT(word >> kSamplerShift)])),
                    uv, level);
}

struct Texel {
  vec3 color;
  vec4 data;
};

Texel sample_texture(TextureTable table, uint index, vec2 uv, vec2 per_x, vec2 per_y, TextureFilter filtering, bool wanted) {
  uvec4 words = BUFFER(uvec4)(table.handle).items[index];
  Probes probes = place_probes(ivec2(words.zw), findMSB(words.z | words.w) + 1, uv, per_x, per_y, filtering, wanted);
  // At exactly 0 a sampler would take the nearest texel, if it does so when it magnifies.
  float level = max(float(probes.level) + probes.coarse_share, probes.magnifies ? 0.0 : 1.0 / 128.0);
  Texel sum = Texel(vec3(0.0), vec4(0.0));
  for (float probe = 0.0; probe < probes.count; ++probe) {
    vec2 position = probes.first + probes.stride * probe;
    if (words.x != kNoId) sum.color += read_texture(words.x, position, level).rgb * probes.weight;
    if (words.y != kNoId) sum.data += read_texture(words.y, position, level) * probes.weight;
  }
  return sum;
}

float sample_mask(TextureTable table, uint index, vec2 uv) { return read_texture(table.handle.items[index], uv, 0.0).r; }
