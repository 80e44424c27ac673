#include "io/annotations/mask.h"

#include <algorithm>

#include "io/png.h"

namespace svetlo {

Footprint Mask::footprint() const {
  const auto place = [&](uint32_t index) { return ivec2(index / size.height, index % size.height); };
  Footprint all;
  for (size_t i = 0; i < edges.size(); i += 2) {
    Footprint run{edges[i + 1] - edges[i], place(edges[i]), place(edges[i + 1] - 1)};
    if (run.min.x != run.max.x) {
      run.min.y = 0;
      run.max.y = size.height - 1;
    }
    all.add(run);
  }
  return all;
}

// The lengths start with a gap. From the fourth on, each is stored less the one two before it. A number takes a letter
// for each five bits, lowest first, and the sixth bit says that more follow.
std::string Mask::coco_counts() const {
  std::vector<int64_t> lengths;
  lengths.reserve(edges.size() + 1);
  int64_t done = 0;
  for (const int64_t edge : edges) lengths.push_back(edge - std::exchange(done, edge));
  if (const int64_t rest = int64_t{size.width} * size.height - done; rest > 0) lengths.push_back(rest);

  std::string text;
  for (size_t i = 0; i < lengths.size(); ++i) {
    int64_t number = lengths[i] - (i >= 3 ? lengths[i - 2] : 0);
    for (; number < -16 || number >= 16; number >>= 5) text += static_cast<char>('0' + 32 + (number & 31));
    text += static_cast<char>('0' + (number & 31));
  }
  return text;
}

void Mask::write_png(const std::filesystem::path& path) const {
  const size_t width = size.width;
  const uint32_t height = size.height;
  // Each edge flips all that is below it, so the picture is filled by rows, which is how it lies in memory.
  std::vector<uint8_t> pixels(width * height);
  size_t passed = 0;
  for (uint32_t x = 0; x < width; ++x) {
    if (passed % 2 == 1) pixels[x] = 255;
    for (; passed < edges.size() && edges[passed] / height == x; ++passed)
      pixels[edges[passed] % height * width + x] ^= 255;
  }
  for (size_t y = 1; y < height; ++y) {
    uint8_t* row = &pixels[y * width];
    std::transform(row, row + width, row - width, row, std::bit_xor<uint8_t>());
  }
  write_grey_png(path, size, pixels);
}

std::vector<Mask> split_into_masks(const Layer& instance, std::span<const uint32_t> mask_of_id, size_t count) {
  const uint32_t width = instance.size.width;
  const uint32_t height = instance.size.height;
  const std::span ids = instance.view<uint32_t>();
  std::vector<Mask> masks(count, Mask{instance.size});
  const auto cross = [&](uint32_t from_id, uint32_t to_id, uint32_t edge) {
    if (mask_of_id[from_id] == mask_of_id[to_id]) return;
    for (const uint32_t mask : {mask_of_id[from_id], mask_of_id[to_id]}) {
      if (mask != kNoMask) masks[mask].edges.push_back(edge);
    }
  };
  const std::span bottom = ids.last(width);
  for (uint32_t x = 0; x <= width; ++x) cross(x > 0 ? bottom[x - 1] : 0, x < width ? ids[x] : 0, x * height);
  for (uint32_t y = 1; y < height; ++y) {
    const uint32_t* row = &ids[size_t{y} * width];
    const uint32_t* above = row - width;
    if (std::equal(above, row, row)) continue;
    for (uint32_t x = 0; x < width; ++x) {
      if (row[x] != above[x]) cross(above[x], row[x], x * height + y);
    }
  }
  for (Mask& mask : masks) std::ranges::sort(mask.edges);
  return masks;
}

Footprint footprint_in_margin(const Layer& instance, ivec2 margin) {
  const auto [width, height] = instance.size;
  Footprint all;
  for (int y = 0; y < height; ++y) {
    const std::span row = instance.view<uint32_t>().subspan(static_cast<size_t>(y) * width, width);
    const auto add = [&](int begin, int end) {
      for (int x = begin; x < end; ++x) {
        if (row[x] != 0) all.add({1, ivec2(x, y) - margin, ivec2(x, y) - margin});
      }
    };
    add(0, margin.x);
    if (y < margin.y || y >= height - margin.y) add(margin.x, width - margin.x);
    add(width - margin.x, width);
  }
  return all;
}

}  // namespace svetlo
