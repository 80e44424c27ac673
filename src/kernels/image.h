// Images of floats, on top of the devices' access to words.
#ifndef SVETLO_KERNELS_IMAGE_H
#define SVETLO_KERNELS_IMAGE_H

#include "kernels/dialect.h"

KERNELS_BEGIN

KERNEL Float load(Image image, Pixel at, int channel) { return as_float(load_bits(image, at, channel)); }
KERNEL void store(Image image, Pixel at, int channel, Float value) { store_bits(image, at, channel, as_bits(value)); }

KERNEL void store_if(Bool condition, Image image, Pixel at, int channel, Float value) {
  store_bits_if(condition, image, at, channel, as_bits(value));
}

KERNEL void add(Image image, Pixel at, int channel, Float value) {
  store(image, at, channel, load(image, at, channel) + value);
}

KERNEL Vec3 load3(Image image, Pixel at, int first) {
  return Vec3(load(image, at, first), load(image, at, first + 1), load(image, at, first + 2));
}
KERNEL Vec3 load3(Image image, Pixel at) { return load3(image, at, 0); }
KERNEL Vec4 load4(Image image, Pixel at) { return Vec4(load3(image, at), load(image, at, 3)); }

KERNEL void store2(Image image, Pixel at, IN(Vec2) value) {
  store(image, at, 0, value.x);
  store(image, at, 1, value.y);
}

KERNEL void store3(Image image, Pixel at, int first, IN(Vec3) value) {
  store(image, at, first, value.x);
  store(image, at, first + 1, value.y);
  store(image, at, first + 2, value.z);
}
KERNEL void store3(Image image, Pixel at, IN(Vec3) value) { store3(image, at, 0, value); }

KERNEL void add3(Image image, Pixel at, int first, IN(Vec3) value) {
  add(image, at, first, value.x);
  add(image, at, first + 1, value.y);
  add(image, at, first + 2, value.z);
}

KERNEL void store4(Image image, Pixel at, IN(Vec4) value) {
  store3(image, at, Vec3(value));
  store(image, at, 3, value.w);
}

KERNEL Float load_near(Image image, Pixel at, int channel, int dx, int dy) {
  return as_float(load_bits_near(image, at, channel, dx, dy));
}

KERNELS_END
#endif
