// GLSL's vectors, with a lane in each component. The uniform vec2, vec3 and vec4 are GLM's.
#pragma once

#include "core/math.h"
#include "cpu/simd/lanes.h"

SIMD_BEGIN

struct Vec2 {
  Float x, y;
  Vec2() = default;
  SIMD_INLINE Vec2(Float a, Float b) : x(a), y(b) {}
  SIMD_INLINE Vec2(const vec2& uniform) : x(uniform.x), y(uniform.y) {}
  SIMD_INLINE explicit Vec2(Float all) : x(all), y(all) {}
};

struct Vec4;

struct Vec3 {
  Float x, y, z;
  Vec3() = default;
  SIMD_INLINE Vec3(Float a, Float b, Float c) : x(a), y(b), z(c) {}
  SIMD_INLINE Vec3(const vec3& uniform) : x(uniform.x), y(uniform.y), z(uniform.z) {}
  SIMD_INLINE explicit Vec3(Float all) : x(all), y(all), z(all) {}
  SIMD_INLINE explicit Vec3(const Vec4& longer);
};

struct Vec4 {
  Float x, y, z, w;
  Vec4() = default;
  SIMD_INLINE Vec4(Float a, Float b, Float c, Float d) : x(a), y(b), z(c), w(d) {}
  SIMD_INLINE Vec4(const Vec3& abc, Float d) : x(abc.x), y(abc.y), z(abc.z), w(d) {}
  SIMD_INLINE Vec4(const vec4& uniform) : x(uniform.x), y(uniform.y), z(uniform.z), w(uniform.w) {}
  SIMD_INLINE explicit Vec4(Float all) : x(all), y(all), z(all), w(all) {}
};

struct UVec4 {
  Uint x, y, z, w;
};

SIMD_INLINE Vec3::Vec3(const Vec4& longer) : x(longer.x), y(longer.y), z(longer.z) {}

#define SVETLO_EACH_2(op, ...) {op(x, __VA_ARGS__), op(y, __VA_ARGS__)}
#define SVETLO_EACH_3(op, ...) {op(x, __VA_ARGS__), op(y, __VA_ARGS__), op(z, __VA_ARGS__)}
#define SVETLO_EACH_4(op, ...) {op(x, __VA_ARGS__), op(y, __VA_ARGS__), op(z, __VA_ARGS__), op(w, __VA_ARGS__)}
#define SVETLO_APPLY(c, function) function(a.c, b.c)
#define SVETLO_CHOOSE(c, condition) select(condition, a.c, b.c)
#define SVETLO_BINARY(Type, each, function)                                                        \
  SIMD_INLINE Type function(const Type& a, const Type& b) { return each(SVETLO_APPLY, function); } \
  SIMD_INLINE Type function(const Type& a, Float b) { return function(a, Type(b)); }
#define SVETLO_VECTOR(Type, each)                                                                 \
  SVETLO_BINARY(Type, each, operator+)                                                            \
  SVETLO_BINARY(Type, each, operator-)                                                            \
  SVETLO_BINARY(Type, each, operator*)                                                            \
  SVETLO_BINARY(Type, each, operator/)                                                            \
  SVETLO_BINARY(Type, each, min)                                                                  \
  SVETLO_BINARY(Type, each, max)                                                                  \
  SIMD_INLINE Type operator-(const Type& a) { return a * -1.0F; }                                 \
  SIMD_INLINE void operator+=(Type& a, const Type& b) { a = a + b; }                              \
  SIMD_INLINE void operator*=(Type& a, const Type& b) { a = a * b; }                              \
  SIMD_INLINE void operator*=(Type& a, Float b) { a = a * b; }                                    \
  SIMD_INLINE Type mix(const Type& a, const Type& b, Float t) { return a + (b - a) * t; }         \
  SIMD_INLINE Type clamp(const Type& a, Float low, Float high) { return min(max(a, low), high); } \
  SIMD_INLINE Type select(Bool c, const Type& a, const Type& b) { return each(SVETLO_CHOOSE, c); }
SVETLO_VECTOR(Vec2, SVETLO_EACH_2)
SVETLO_VECTOR(Vec3, SVETLO_EACH_3)
SVETLO_VECTOR(Vec4, SVETLO_EACH_4)

SIMD_INLINE Float dot(const Vec2& a, const Vec2& b) { return fma(a.x, b.x, a.y * b.y); }
SIMD_INLINE Float dot(const Vec3& a, const Vec3& b) { return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z)); }
SIMD_INLINE Float length(const Vec2& a) { return sqrt(dot(a, a)); }
SIMD_INLINE Float length(const Vec3& a) { return sqrt(dot(a, a)); }
SIMD_INLINE Vec3 normalize(const Vec3& a) { return a * inversesqrt(dot(a, a)); }
SIMD_INLINE Vec3 abs(const Vec3& a) { return {abs(a.x), abs(a.y), abs(a.z)}; }
SIMD_INLINE Vec3 sqrt(const Vec3& a) { return {sqrt(a.x), sqrt(a.y), sqrt(a.z)}; }
SIMD_INLINE Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

SIMD_END
