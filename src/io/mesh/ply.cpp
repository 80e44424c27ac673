// Makes a model of the elements of a PLY file (Turk, "The PLY Polygon File Format", 1994).
#include <atomic>

#include "io/mesh/formats.h"
#include "io/mesh/materials.h"
#include "io/mesh/ply_body.h"

namespace svetlo::mesh {
namespace {

using namespace ply;

using Names = std::initializer_list<std::string_view>;

/// The first property with one of these names, which is then wanted.
std::optional<size_t> want(Element& element, Names names, bool is_list = false) {
  for (const std::string_view name : names) {
    for (size_t i = 0; i < element.properties.size(); ++i) {
      Property& property = element.properties[i];
      if (!is_word(property.name, name) || property.length_type.has_value() != is_list) continue;
      property.is_wanted = true;
      return i;
    }
  }
  return std::nullopt;
}

/// Properties that make up a vector. It is empty unless the element has them all.
struct Fields {
  std::vector<size_t> columns;

  Fields() = default;
  Fields(Element& element, std::initializer_list<Names> components) {
    for (const Names names : components) {
      if (const auto column = want(element, names)) columns.push_back(*column);
    }
    if (columns.size() < components.size()) columns.clear();
  }

  explicit operator bool() const { return !columns.empty(); }

  template <class Vec>
  void copy(const Table& table, Vec* to, const dvec4& origin = dvec4(0)) const {
    for (size_t axis = 0; axis < columns.size(); ++axis) {
      const std::span<const double> values = table[columns[axis]].values;
      const double shift = origin[static_cast<int>(axis)];
      for (size_t row = 0; row < values.size(); ++row)
        (&to[row].x)[axis] = static_cast<typename Vec::value_type>(values[row] - shift);
    }
  }
};

struct ColorFields : Fields {
  float least_white = 1;

  ColorFields() = default;
  explicit ColorFields(Element& element)
      : Fields(element, {{"red", "diffuse_red", "r"}, {"green", "diffuse_green", "g"}, {"blue", "diffuse_blue", "b"}}) {
    if (columns.empty()) return;
    if (element.properties[columns[0]].type < Type::kFloat32) least_white = 255;
    if (const auto alpha = want(element, {"alpha", "diffuse_alpha", "a"})) columns.push_back(*alpha);
  }

  [[nodiscard]] std::vector<vec4> make_room(size_t rows) const {
    std::vector<vec4> colors = zeros<vec4>(columns.empty() ? 0 : rows);
    for (vec4& color : colors) color.w = kOpaque;
    return colors;
  }
};

class Reader {
 public:
  Reader(Header& header, Reading& file) : header_(header), body_(header, file.pool), file_(file), pool_(file.pool) {}

  Soup read() {
    if (const auto index = find("vertex")) read_vertices(*index);
    std::vector<Elements> parts;
    if (const auto index = find("face")) parts.push_back(read_faces(*index));
    if (const auto index = find("tristrips")) parts.push_back(join_elements(read_strips(*index), pool_));
    if (const auto index = find("edge")) parts.push_back(join_elements(read_edges(*index), pool_));
    soup_.elements = join_elements(std::move(parts), pool_);
    // The faces' own numbers come later, and so win.
    if (!header_.textures.empty()) soup_.elements.runs.insert(soup_.elements.runs.begin(), {.material = 0});
    return std::move(soup_);
  }

 private:
  [[nodiscard]] std::optional<size_t> find(std::string_view name) const {
    for (size_t index = 0; index < header_.elements.size(); ++index) {
      if (is_word(header_.elements[index].name, name)) return index;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::span<const Piece> pieces_of(size_t element) const {
    return std::ranges::equal_range(body_.pieces(), element, {}, &Piece::element);
  }

  /// What `use` makes of each piece of an element.
  std::vector<Elements> read_pieces(size_t element, const std::function<Elements(const Piece&, const Table&)>& use) {
    const std::span pieces = pieces_of(element);
    std::vector<Elements> results(pieces.size());
    std::vector<Table> tables(pool_.size());
    pool_.for_each(pieces.size(), [&](size_t i) {
      Table& table = tables[pool_.worker_index()];
      body_.read(pieces[i], table);
      results[i] = use(pieces[i], table);
    });
    return results;
  }

  [[nodiscard]] uint32_t vertex(double index, std::string_view element, size_t row) const {
    if (!(index >= 0 && index < vertex_count_))
      fail(ErrorKind::kBadInput, "{} {}: index {} is not among the {} vertices", element, row, index, vertex_count_);
    return static_cast<uint32_t>(index);
  }

  void read_vertices(size_t index) {
    Element& element = header_.elements[index];
    check_count(element.rows, "vertices");
    vertex_count_ = static_cast<double>(element.rows);
    const Fields position(element, {{"x"}, {"y"}, {"z"}});
    if (!position) fail(ErrorKind::kBadInput, "the vertices have no x, y and z");
    const Fields normal(element, {{"nx", "normal_x"}, {"ny", "normal_y"}, {"nz", "normal_z"}});
    const Fields uv(element, {{"s", "u", "texture_u", "texture_s"}, {"t", "v", "texture_v", "texture_t"}});
    ColorFields color(element);
    const Fields splat(element, {{"f_dc_0"}, {"f_dc_1"}, {"f_dc_2"}});
    const bool has_splat_colors = splat && !color;
    if (splat) file_.model.warnings.emplace_back("Gaussian splats are drawn as plain points");
    if (has_splat_colors) color.columns = splat.columns;

    Primitive& vertices = soup_.vertices;
    // Where rows can be sampled, the origin comes first and the doubles need not be kept.
    const std::optional<Layout>& layout = body_.layout_of(index);
    const RawArray<dvec3> points(layout ? 0 : element.rows);
    if (layout) {
      Table table;
      soup_.origin = choose_origin(element.rows, [&](size_t row) {
        body_.read({index, row, 1, pieces_of(index)[0].start + row * layout->stride}, table);
        dvec3 point;
        position.copy(table, &point);
        return point;
      });
      vertices.positions = zeros<vec3>(element.rows);
    }
    vertices.normals = zeros<vec3>(normal ? element.rows : 0);
    vertices.uvs[0] = zeros<vec2>(uv ? element.rows : 0);
    vertices.colors = color.make_room(element.rows);
    read_pieces(index, [&](const Piece& piece, const Table& table) {
      if (layout) position.copy(table, &vertices.positions[piece.first_row], {soup_.origin, 0});
      if (!layout) position.copy(table, &points[piece.first_row]);
      if (normal) normal.copy(table, &vertices.normals[piece.first_row]);
      if (uv) uv.copy(table, &vertices.uvs[0][piece.first_row]);
      if (color) color.copy(table, &vertices.colors[piece.first_row]);
      return Elements();
    });
    if (!layout) place_points(soup_, points.span(), pool_);
    for (vec2& place : vertices.uvs[0]) place.y = 1 - place.y;
    if (has_splat_colors) {
      constexpr float kFirstHarmonic = std::numbers::inv_sqrtpi_v<float> / 2;
      for (vec4& value : vertices.colors) value = glm::min(0.5F + kFirstHarmonic * value, 1.0F);
    }
    decode_colors(vertices.colors, color.least_white, pool_);
  }

  static size_t want_indices(Element& element) {
    const auto list = want(element, {"vertex_indices", "vertex_index"}, true);
    if (!list) fail(ErrorKind::kBadInput, "'{}' has no list of vertex_indices", element.name);
    return *list;
  }

  /// The usual large file: nothing but triangles, whose indices can be copied as they lie.
  std::optional<Elements> copy_triangles(size_t index, size_t list) {
    const Element& element = header_.elements[index];
    const std::optional<Layout>& layout = body_.layout_of(index);
    const Type type = element.properties[list].type;
    if (header_.format != Header::Format::kLittleEndian || !layout || layout->fields[list].count != 3 ||
        (type != Type::kInt32 && type != Type::kUint32)) {
      return std::nullopt;
    }
    Elements elements;
    elements.triangles = zeros<uint32_t>(3 * element.rows);
    const char* first = pieces_of(index)[0].start + layout->fields[list].offset;
    std::atomic<bool> are_in_range = true;
    pool_.for_ranges(element.rows, kGrain, [&, stride = layout->stride](size_t begin, size_t end) {
      uint32_t* indices = elements.triangles.data();
      for (size_t row = begin; row < end; ++row) std::memcpy(indices + 3 * row, first + row * stride, 12);
      const auto last = static_cast<uint32_t>(soup_.vertices.positions.size() - 1);
      uint32_t signs = 0;
      for (size_t i = 3 * begin; i < 3 * end; ++i) signs |= indices[i] | (last - indices[i]);
      if (signs >> 31 != 0) are_in_range = false;
    });
    return are_in_range ? std::optional(std::move(elements)) : std::nullopt;
  }

  Elements read_faces(size_t index) {
    Element& element = header_.elements[index];
    check_count(element.rows, "faces");
    const size_t list = want_indices(element);
    const ColorFields color(element);
    const auto uv_list = want(element, {"texcoord"}, true);
    const auto texture = want(element, {"texnumber"});
    if (!color && !uv_list && !texture) {
      if (std::optional<Elements> elements = copy_triangles(index, list)) return std::move(*elements);
    }

    const std::span pieces = pieces_of(index);
    std::vector<std::vector<vec2>> uvs(pieces.size());
    soup_.colors = color.make_room(element.rows);
    std::vector<Elements> faces = read_pieces(index, [&](const Piece& piece, const Table& table) {
      if (color) color.copy(table, &soup_.colors[piece.first_row]);
      Elements elements;
      elements.triangles.reserve(3 * piece.rows);
      const double* indices = table[list].values.data();
      const double* places = uv_list ? table[*uv_list].values.data() : nullptr;
      std::vector<vec2> own_uvs;
      for (size_t row = 0; row < piece.rows; ++row) {
        const size_t face = piece.first_row + row;
        const size_t corners = table[list].lengths[row];
        if (texture) choose_texture(elements, table[*texture].values[row]);
        elements.add_face(corners, [&](size_t i) { return vertex(indices[i], "face", face); });
        indices += corners;
        if (color) elements.add_to_face(elements.colors, corners, [&](size_t) { return face; });
        if (!uv_list) continue;
        if (table[*uv_list].lengths[row] == 2 * corners) {
          elements.add_to_face(elements.uvs, corners, [&](size_t i) { return own_uvs.size() + i; });
          for (size_t i = 0; i < corners; ++i) own_uvs.emplace_back(places[2 * i], 1 - places[2 * i + 1]);
        }
        places += table[*uv_list].lengths[row];
      }
      uvs[&piece - pieces.data()] = std::move(own_uvs);
      return elements;
    });
    soup_.uvs = join_values(uvs, faces, &Elements::uvs, pool_);
    decode_colors(soup_.colors, color.least_white, pool_);
    return join_elements(std::move(faces), pool_);
  }

  void choose_texture(Elements& elements, double number) const {
    Elements::Run run = elements.next_run();
    if (number >= 0 && number < static_cast<double>(header_.textures.size()))
      run.material = static_cast<uint32_t>(number);
    if (elements.runs.empty() || elements.runs.back().material != run.material) elements.runs.push_back(run);
  }

  /// In a list, -1 starts another strip.
  std::vector<Elements> read_strips(size_t index) {
    const size_t list = want_indices(header_.elements[index]);
    return read_pieces(index, [&](const Piece& piece, const Table& table) {
      Elements elements;
      const double* next = table[list].values.data();
      for (size_t row = 0; row < piece.rows; ++row) {
        for (size_t i = 0, length = 0; i < table[list].lengths[row]; ++i, ++next) {
          length = *next == -1 ? 0 : length + 1;
          if (length < 3) continue;
          const std::array corners{next[length % 2 == 1 ? -2 : -1], next[length % 2 == 1 ? -1 : -2], next[0]};
          elements.add_face(3, [&](size_t corner) { return vertex(corners[corner], "strip", piece.first_row + row); });
        }
      }
      return elements;
    });
  }

  std::vector<Elements> read_edges(size_t index) {
    const Fields ends(header_.elements[index], {{"vertex1"}, {"vertex2"}});
    if (!ends) return {};
    return read_pieces(index, [&](const Piece& piece, const Table& table) {
      Elements elements;
      for (size_t row = 0; row < piece.rows; ++row) {
        for (const size_t column : ends.columns)
          elements.lines.push_back(vertex(table[column].values[row], "edge", piece.first_row + row));
      }
      return elements;
    });
  }

  Header& header_;
  Body body_;
  Reading& file_;
  ThreadPool& pool_;
  Soup soup_;
  double vertex_count_ = 0;
};

}  // namespace

void read_ply(Reading& file) {
  const SharedBytes bytes = unmarked(file.bytes);
  Header header = read_header(text_of(bytes.span()));
  Soup soup = Reader(header, file).read();
  MaterialMaker maker(file.assets, file.model);
  std::vector<Material> materials;
  for (const std::string_view texture : header.textures) {
    ClassicMaterial material{.name = std::string(texture)};
    material.maps[kDiffuseMap].file = texture;
    materials.push_back(maker.make(material));
  }
  ModelBuilder(file.model, std::move(materials), file.pool).add_objects(std::move(soup), {&file.name, 1});
}

}  // namespace svetlo::mesh
