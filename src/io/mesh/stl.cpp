// The normals in an STL file are often zero or wrong, and its facets are meant to be flat, so they are not read.
#include <bit>

#include "io/mesh/formats.h"
#include "io/mesh/soup.h"
#include "io/mesh/words.h"

namespace svetlo::mesh {
namespace {

constexpr size_t kHeaderBytes = 84;
constexpr size_t kFacetBytes = 50;
constexpr size_t kPieceFacets = size_t{1} << 14;

/// Each vertex is listed some six times, by facets that mostly lie close together in the file. A table that fits the
/// cache finds most of those twins, and saves more time in memory than it takes.
template <class Point>
class Welder {
 public:
  Welder(std::vector<Point>& points, size_t facets)
      : points_(points), table_(std::bit_ceil(2 * facets + 2)), shift_(std::countl_zero(table_.size()) + 1) {
    points.reserve(facets + facets / 8);
  }

  uint32_t add(const Point& point) {
    using Bits = std::conditional_t<sizeof(point.x) == 4, uint32_t, uint64_t>;
    const auto mixed = [&](int axis, uint64_t factor) { return std::bit_cast<Bits>(point[axis]) * factor; };
    uint32_t& slot =
        table_[(mixed(0, 0x9E3779B97F4A7C15) + mixed(1, 0xC2B2AE3D27D4EB4F) + mixed(2, 0x165667B19E3779F9)) >> shift_];
    if (slot == 0 || points_[slot - 1] != point) {
      points_.push_back(point);
      slot = points_.size();
    }
    return slot - 1;
  }

 private:
  std::vector<Point>& points_;
  std::vector<uint32_t> table_;  // places plus one
  int shift_;
};

size_t listed_facets(Bytes file) { return load<uint32_t>(&file[kHeaderBytes - 4]); }

size_t count_facets(Bytes file) {
  if (file.size() < kHeaderBytes) fail(ErrorKind::kBadInput, "it is too short for an STL file");
  const size_t room = (file.size() - kHeaderBytes) / kFacetBytes;
  const size_t listed = listed_facets(file);
  if (listed > room) fail(ErrorKind::kBadInput, "it is cut short: it holds {} of its {} triangles", room, listed);
  // Programs that write to a stream cannot go back to fill in the count.
  return listed == 0 && (file.size() - kHeaderBytes) % kFacetBytes == 0 ? room : listed;
}

/// A facet's last two bytes may hold 15 bits of colour. Materialise Magics, which puts COLOR= and a colour for all in
/// the header, starts with red and clears the top bit; VisCAM starts with blue and sets it.
void read_colors(Bytes file, size_t facets, Soup& soup, ThreadPool& pool) {
  const auto code_of = [&](size_t facet) {
    return load<uint16_t>(&file[kHeaderBytes + (facet + 1) * kFacetBytes - 2]);
  };
  const size_t tag = text_of(file.first(kHeaderBytes - 8)).find("COLOR=");
  const bool is_magics = tag != std::string_view::npos;
  constexpr uint16_t kTopBit = 0x8000;
  for (int code = 0; code < kTopBit; ++code) {
    const vec3 fields = vec3(code & 31, (code >> 5) & 31, code >> 10) * (255.0F / 31);
    soup.colors.emplace_back(is_magics ? fields : vec3(fields.z, fields.y, fields.x), kOpaque);
  }
  if (is_magics) soup.colors.emplace_back(vec3(load<glm::u8vec3>(&file[tag + 6])), kOpaque);
  decode_colors(soup.colors, 255, pool);

  // Other programs keep such a header, and write zeros.
  bool is_blank = true;
  for (size_t facet = 0; facet < facets && is_blank; ++facet) is_blank = code_of(facet) == 0;
  soup.elements.colors = zeros<uint32_t>(3 * facets);
  for (size_t facet = 0; facet < facets; ++facet) {
    const uint32_t code = code_of(facet);
    const uint32_t color = !is_magics                    ? (code >= kTopBit ? code - kTopBit : kNone)
                           : code >= kTopBit || is_blank ? kTopBit
                                                         : code;
    std::fill_n(&soup.elements.colors[3 * facet], 3, color);
  }
}

void read_binary(Reading& file) {
  const Bytes bytes = file.bytes.span();
  const size_t facets = count_facets(bytes);
  check_count(facets, "triangles");
  const auto facet_at = [&](size_t facet) { return bytes.data() + kHeaderBytes + facet * kFacetBytes; };
  const auto corner_at = [&](size_t facet, int corner) { return load<vec3>(facet_at(facet) + 12 * (corner + 1)); };

  Soup soup{.origin = choose_origin(3 * facets, [&](size_t i) { return corner_at(i / 3, static_cast<int>(i % 3)); })};
  std::vector<uint32_t>& indices = soup.elements.triangles = zeros<uint32_t>(3 * facets);
  std::vector<std::vector<vec3>> pieces(divide_up(facets, kPieceFacets));
  std::vector<uint16_t> code_bits(pieces.size());
  file.pool.for_ranges(facets, kPieceFacets, [&](size_t begin, size_t end) {
    std::vector<vec3> points;
    Welder welder(points, end - begin);
    uint16_t bits = 0;
    for (size_t facet = begin; facet < end; ++facet) {
      for (int corner = 0; corner < 3; ++corner) indices[3 * facet + corner] = welder.add(corner_at(facet, corner));
      bits |= load<uint16_t>(facet_at(facet + 1) - 2);
    }
    for (vec3& point : points) point -= vec3(soup.origin);
    pieces[begin / kPieceFacets] = std::move(points);
    code_bits[begin / kPieceFacets] = bits;
  });
  const std::vector<size_t> starts = starts_of(pieces, std::identity());
  file.pool.for_ranges(indices.size(), 3 * kPieceFacets, [&](size_t begin, size_t end) {
    const auto start = static_cast<uint32_t>(starts[begin / (3 * kPieceFacets)]);
    for (size_t i = begin; i < end; ++i) indices[i] += start;
  });
  soup.vertices.positions = join(pieces, std::identity(), file.pool);
  if (text_of(bytes.first(kHeaderBytes - 8)).find("COLOR=") != std::string_view::npos ||
      std::ranges::any_of(code_bits, [](uint16_t bits) { return bits >= 0x8000; })) {
    read_colors(bytes, facets, soup, file.pool);
  }
  soup.elements.runs.push_back({.smoothing = kFaceted});
  ModelBuilder(file.model, {}, file.pool).add_objects(std::move(soup), {&file.name, 1});
}

struct TextPiece {
  std::vector<dvec3> points;
  std::vector<std::string_view> solids;  // one for each run
  bool is_closed = false;
};

void read_facets(Words words, size_t bytes, TextPiece& piece, Elements& elements) {
  constexpr size_t kUsualFacetBytes = 128;
  Welder welder(piece.points, bytes / kUsualFacetBytes);
  std::vector<uint32_t> loop;
  for (; words.find_word(); words.skip_line()) {
    Words line = words;
    const std::string_view word = words.word();
    piece.is_closed = false;
    if (is_word(word, "vertex")) {
      loop.push_back(welder.add(dvec3{words.number(), words.number(), words.number()}));
    } else if (is_word(word, "endloop") || (is_word(word, "endfacet") && !loop.empty())) {
      if (loop.size() < 3) words.reject("a facet has {} vertices", loop.size());
      elements.add_face(loop.size(), [&](size_t i) { return loop[i]; });
      loop.clear();
    } else if (is_word(word, "solid")) {
      elements.runs.push_back(elements.next_run());
      piece.solids.push_back(words.rest());
    } else if (is_word(word, "endsolid") || is_word(word, "end")) {
      piece.is_closed = true;
    } else if (!is_word(word, "facet") && !is_word(word, "outer") && !is_word(word, "endfacet") &&
               !is_word(word, "color")) {
      line.reject_word("a keyword of STL");
    }
  }
  if (!loop.empty()) words.reject("a facet is cut short");
}

void read_text(Reading& file, std::string_view text) {
  const std::vector<std::string_view> texts = split_lines(text, "facet");
  std::vector<TextPiece> pieces(texts.size());
  std::vector<Elements> elements(texts.size());
  file.pool.for_each(texts.size(), [&](size_t i) {
    TextPiece piece;  // not in place, where threads would share cache lines
    Elements found;
    read_facets({text, texts[i]}, texts[i].size(), piece, found);
    pieces[i] = std::move(piece);
    elements[i] = std::move(found);
  });
  if (!pieces.back().is_closed) file.model.warnings.emplace_back("the file has no endsolid, so it may be cut short");

  const std::vector<size_t> starts = starts_of(pieces, &TextPiece::points);
  file.pool.for_each(pieces.size(), [&](size_t i) {
    for (uint32_t& vertex : elements[i].triangles) vertex += starts[i];
  });
  Soup soup{.elements = join_elements(std::move(elements), file.pool)};
  place_points(soup, join(pieces, &TextPiece::points, file.pool), file.pool);
  std::vector<std::string> names;
  for (const std::string_view name : join(pieces, &TextPiece::solids, file.pool)) {
    Elements::Run& run = soup.elements.runs[names.size()];
    run.object = names.size();
    run.smoothing = kFaceted;
    names.emplace_back(name.empty() ? file.name : name);
  }
  if (names.empty()) names.push_back(file.name);
  ModelBuilder(file.model, {}, file.pool).add_objects(std::move(soup), names);
}

}  // namespace

bool is_binary_stl(Bytes start, size_t file_size) {
  return start.size() >= kHeaderBytes && file_size == kHeaderBytes + kFacetBytes * listed_facets(start);
}

void read_stl(Reading& file) {
  if (!is_binary_stl(file.bytes.span(), file.bytes.size())) {
    const SharedBytes bytes = unmarked(file.bytes);
    const std::string_view text = text_of(bytes.span());
    Words words(text);
    // The header of a binary file may start with "solid" too, but its count holds a zero byte.
    if (words.find_word() && is_word(words.word(), "solid") &&
        text.substr(0, 2 * kHeaderBytes).find('\0') == std::string_view::npos) {
      return read_text(file, text);
    }
  }
  read_binary(file);
}

}  // namespace svetlo::mesh
