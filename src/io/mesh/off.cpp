// Geomview's Object File Format. Assimp's reader leaves out faces of more than nine corners, and the colours of faces.
#include "io/mesh/formats.h"
#include "io/mesh/soup.h"
#include "io/mesh/words.h"

namespace svetlo::mesh {
namespace {

/// The keyword is [ST][C][N]OFF, and says what follows each position.
struct Header {
  bool has_uvs = false;
  bool has_colors = false;
  bool has_normals = false;
  size_t vertices = 0;
  size_t faces = 0;
};

Header read_header(Words& words) {
  words.find_word();
  Header header;
  Words keyword = words;
  // The keyword may be missing, or run into the first count as it does in ModelNet.
  header.has_uvs = words.take('S') && words.take('T');
  header.has_colors = words.take('C');
  header.has_normals = words.take('N');
  if (!(words.take('O') && words.take('F') && words.take('F')) && words.position() != keyword.position())
    keyword.reject_word("a keyword of OFF");
  for (size_t* count : {&header.vertices, &header.faces}) {
    words.find_word();
    *count = words.count();
  }
  words.skip_line();
  return header;
}

/// Whatever numbers end the line.
struct Tail {
  std::array<double, 6> values{};
  size_t size = 0;

  explicit Tail(Words& words) {
    while (size < values.size() && words.has_word()) values[size++] = words.number();
  }

  /// One number alone is a place in Geomview's own palette.
  [[nodiscard]] vec4 color(size_t length) const {
    return length < 3 ? kNoColor : vec4(values[0], values[1], values[2], length > 3 ? values[3] : kOpaque);
  }
};

void read_vertex(Words& words, const Header& header, size_t vertex, dvec3& point, Primitive& vertices) {
  point = dvec3{words.number(), words.number(), words.number()};
  if (header.has_normals) vertices.normals[vertex] = vec3{words.number(), words.number(), words.number()};
  if (!header.has_colors && !header.has_uvs) return;
  const Tail tail(words);
  const size_t uv_length = header.has_uvs && tail.size >= 2 ? 2 : 0;
  if (header.has_colors) vertices.colors[vertex] = tail.color(tail.size - uv_length);
  if (uv_length > 0) vertices.uvs[0][vertex] = {tail.values[tail.size - 2], 1 - tail.values[tail.size - 1]};
}

/// Returns its colour.
vec4 read_face(Words& words, size_t vertex_count, std::vector<uint32_t>& corners, Elements& elements) {
  corners.clear();
  for (size_t left = words.count(); left > 0; --left) {
    const size_t index = words.count();
    if (index >= vertex_count) words.reject("index {} is not among the {} vertices", index, vertex_count);
    corners.push_back(index);
  }
  elements.add_face(corners.size(), [&](size_t i) { return corners[i]; });
  if (!words.has_word()) return kNoColor;
  const Tail tail(words);
  return tail.color(tail.size);
}

}  // namespace

void read_off(Reading& file) {
  const SharedBytes bytes = unmarked(file.bytes);
  const std::string_view text = text_of(bytes.span());
  Words top(text);
  const Header header = read_header(top);
  const std::vector<std::string_view> texts = split_lines(text.substr(top.position() - text.data()));
  const std::vector<size_t> first_rows = count_lines(texts, file.pool);
  const size_t rows = header.vertices + header.faces;
  if (first_rows.back() < rows) {
    fail(ErrorKind::kBadInput, "it is cut short: it has {} lines for {} vertices and {} faces", first_rows.back(),
         header.vertices, header.faces);
  }
  check_count(rows, "vertices and faces");

  Soup soup;
  soup.vertices.normals = zeros<vec3>(header.has_normals ? header.vertices : 0);
  soup.vertices.uvs[0] = zeros<vec2>(header.has_uvs ? header.vertices : 0);
  soup.vertices.colors = zeros<vec4>(header.has_colors ? header.vertices : 0);
  const RawArray<dvec3> points(header.vertices);
  std::vector<Elements> pieces(texts.size());
  std::vector<std::vector<vec4>> colors(texts.size());
  file.pool.for_each(texts.size(), [&](size_t i) {
    Words words(text, texts[i]);
    Elements elements;
    if (first_rows[i + 1] > header.vertices) elements.triangles.reserve(3 * (first_rows[i + 1] - first_rows[i]));
    std::vector<uint32_t> corners;
    for (size_t row = first_rows[i]; row < std::min(rows, first_rows[i + 1]); ++row, words.skip_line()) {
      words.find_word();
      if (row < header.vertices) {
        read_vertex(words, header, row, points[row], soup.vertices);
      } else if (const vec4 color = read_face(words, header.vertices, corners, elements); color != kNoColor) {
        elements.add_to_face(elements.colors, corners.size(), [&](size_t) { return colors[i].size(); });
        colors[i].push_back(color);
      }
    }
    pieces[i] = std::move(elements);
  });
  place_points(soup, points.span(), file.pool);
  soup.colors = join_values(colors, pieces, &Elements::colors, file.pool);
  soup.elements = join_elements(std::move(pieces), file.pool);
  decode_colors(soup.vertices.colors, 1, file.pool);
  decode_colors(soup.colors, 1, file.pool);
  ModelBuilder(file.model, {}, file.pool).add_objects(std::move(soup), {&file.name, 1});
}

}  // namespace svetlo::mesh
