// Turk, "The PLY Polygon File Format" (1994). Rows are decoded, a few thousand at a time, into columns of doubles.
#include <atomic>

#include "io/mesh/formats.h"
#include "io/mesh/materials.h"
#include "io/mesh/soup.h"
#include "io/mesh/words.h"

namespace svetlo::mesh {
namespace {

constexpr size_t kPieceRows = size_t{1} << 13;

enum class Type : uint8_t { kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64, kFloat32, kFloat64 };

size_t size_of(Type type) { return std::array<size_t, 10>{1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[static_cast<int>(type)]; }

struct Property {
  std::string_view name;
  Type type = Type::kUint8;
  std::optional<Type> length_type;  // of a list
  bool is_wanted = false;
};

struct Element {
  std::string_view name;
  size_t rows = 0;
  std::vector<Property> properties;
};

struct Header {
  enum class Format : uint8_t { kUnknown, kText, kLittleEndian, kBigEndian };

  Format format = Format::kUnknown;
  std::vector<Element> elements;
  std::vector<std::string_view> textures;
  std::string_view file;
  std::string_view body;
};

Type read_type(Words& words) {
  constexpr std::array<std::array<std::string_view, 2>, 10> kNames{{{"char", "int8"},
                                                                    {"uchar", "uint8"},
                                                                    {"short", "int16"},
                                                                    {"ushort", "uint16"},
                                                                    {"int", "int32"},
                                                                    {"uint", "uint32"},
                                                                    {"long", "int64"},
                                                                    {"ulong", "uint64"},
                                                                    {"float", "float32"},
                                                                    {"double", "float64"}}};
  Words before = words;
  const std::string_view word = words.word();
  for (size_t type = 0; type < kNames.size(); ++type) {
    if (is_word(word, kNames[type][0]) || is_word(word, kNames[type][1])) return static_cast<Type>(type);
  }
  before.reject_word("a type of PLY");
}

Property read_property(Words& words) {
  Property property;
  if (Words next = words; is_word(next.word(), "list")) {
    words = next;
    property.length_type = read_type(words);
  }
  property.type = read_type(words);
  property.name = words.word();
  return property;
}

Header::Format read_format(Words& words) {
  const std::string_view format = Words(words).word();
  if (is_word(format, "ascii")) return Header::Format::kText;
  if (is_word(format, "binary_little_endian")) return Header::Format::kLittleEndian;
  if (is_word(format, "binary_big_endian")) return Header::Format::kBigEndian;
  words.reject_word("ascii, binary_little_endian or binary_big_endian");
}

Header read_header(std::string_view file) {
  Header header{.file = file};
  Words words(file);
  if (!words.find_word() || !is_word(words.word(), "ply")) words.reject("a PLY file starts with 'ply'");
  words.skip_line();
  const bool lines_end_in_cr = words.take('\r') && !words.take('\n');
  // Old exporters write comments without the keyword, so lines that start with no other are passed over.
  for (;; words.skip_line()) {
    if (!words.find_word()) fail(ErrorKind::kBadInput, "the header has no end_header");
    const std::string_view word = words.word();
    if (is_word(word, "end_header")) break;
    if (is_word(word, "format")) {
      header.format = read_format(words);
    } else if (is_word(word, "element")) {
      const std::string_view name = words.word();
      header.elements.push_back({name, words.count()});
    } else if (is_word(word, "property")) {
      if (header.elements.empty()) words.reject("a property comes before any element");
      header.elements.back().properties.push_back(read_property(words));
    } else if (is_word(word, "comment") && is_word(words.word(), "texturefile")) {
      header.textures.push_back(words.rest());
    }
  }
  if (header.format == Header::Format::kUnknown) fail(ErrorKind::kBadInput, "the header has no format");
  // Exactly one line ending: the first byte of data may look like another.
  words.skip_line();
  if (!words.take('\r') || !lines_end_in_cr) words.take('\n');
  header.body = file.substr(words.position() - file.data());
  std::erase_if(header.elements,
                [](const Element& element) { return element.rows == 0 || element.properties.empty(); });
  return header;
}

[[noreturn]] void cut_short(const Element& element) {
  fail(ErrorKind::kBadInput, "it is cut short: the data ends before the {} rows of '{}' do", element.rows,
       element.name);
}

/// Calls `use(read)`, where `read(address)` gives the value there.
template <class Use>
auto with_type(Type type, bool is_swapped, const Use& use) {
  const auto as = [&]<class T>(T /*example*/) {
    return use([is_swapped](const char* address) {
      auto bytes = load<std::array<std::byte, sizeof(T)>>(reinterpret_cast<const std::byte*>(address));
      if (is_swapped) std::ranges::reverse(bytes);
      return static_cast<double>(std::bit_cast<T>(bytes));
    });
  };
  switch (type) {
    case Type::kInt8:
      return as(int8_t{0});
    case Type::kUint8:
      return as(uint8_t{0});
    case Type::kInt16:
      return as(int16_t{0});
    case Type::kUint16:
      return as(uint16_t{0});
    case Type::kInt32:
      return as(int32_t{0});
    case Type::kUint32:
      return as(uint32_t{0});
    case Type::kInt64:
      return as(int64_t{0});
    case Type::kUint64:
      return as(uint64_t{0});
    case Type::kFloat32:
      return as(float{0});
    default:
      return as(double{0});
  }
}

/// Reads a binary body value by value.
struct BinaryRows {
  std::string_view left;
  bool is_swapped;

  [[nodiscard]] size_t room() const { return left.size(); }
  void end_row() {}
  double read(Type type, const Element& element) {
    if (left.size() < size_of(type)) cut_short(element);
    const double value = with_type(type, is_swapped, [&](const auto& at) { return at(&left.front()); });
    left.remove_prefix(size_of(type));
    return value;
  }
};

/// Reads a text body value by value.
struct TextRows {
  Words words;
  const char* end;
  bool are_lines;  // else rows and lines have nothing to do with each other
  bool is_in_row = false;

  [[nodiscard]] size_t room() const { return end - words.position(); }
  void end_row() {
    if (are_lines) words.skip_line();
    is_in_row = false;
  }
  double read(Type type, const Element& element) {
    if (!(are_lines && is_in_row) && !words.find_word()) cut_short(element);
    is_in_row = true;
    return type < Type::kFloat32 ? words.likely_integer() : words.number();
  }
};

struct Column {
  std::vector<double> values;
  std::vector<uint32_t> lengths;  // of a list in each row
};
using Table = std::vector<Column>;  // by property

void clear(Table& table, const Element& element) {
  table.resize(element.properties.size());
  for (Column& column : table) {
    column.values.clear();
    column.lengths.clear();
  }
}

template <class Rows>
void read_rows(Rows& source, const Element& element, size_t rows, Table& table) {
  clear(table, element);
  for (size_t row = 0; row < rows; ++row, source.end_row()) {
    Column* column = table.data();
    for (const Property& property : element.properties) {
      size_t count = 1;
      if (property.length_type) {
        const double length = source.read(*property.length_type, element);
        if (!(length >= 0)) fail(ErrorKind::kBadInput, "a list of '{}' has length {}", element.name, length);
        if (length > static_cast<double>(source.room())) cut_short(element);
        column->lengths.push_back(count = static_cast<size_t>(length));
      }
      for (size_t i = 0; i < count; ++i) column->values.push_back(source.read(property.type, element));
      ++column;
    }
  }
}

/// Where each property lies in binary rows that are all alike.
struct Layout {
  struct Field {
    size_t offset;  // of its first value
    size_t count;
  };
  std::vector<Field> fields;
  size_t stride = 0;
};

/// Rows of one element that one thread reads.
struct Piece {
  size_t element;
  size_t first_row;
  size_t rows;
  const char* start;
};

class Body {
 public:
  /// Finds where the pieces start.
  Body(const Header& header, ThreadPool& pool) : header_(header), layouts_(header.elements.size()) {
    size_t least_bytes = 0;
    for (const Element& element : header.elements) {
      if (element.rows > (header.body.size() - least_bytes) / element.properties.size()) cut_short(element);
      least_bytes += element.rows * element.properties.size();
    }
    if (header.format != Header::Format::kText) {
      find_binary_pieces(pool);
    } else if (!find_line_pieces(pool)) {
      TextRows source = text_from(std::to_address(header.body.begin()));
      for (size_t element = 0; element < header.elements.size(); ++element) walk(source, element);
    }
  }

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] const std::optional<Layout>& layout_of(size_t element) const { return layouts_[element]; }

  void read(const Piece& piece, Table& table) const {
    const Element& element = header_.elements[piece.element];
    if (header_.format == Header::Format::kText) {
      TextRows source = text_from(piece.start);
      read_rows(source, element, piece.rows, table);
    } else if (layouts_[piece.element]) {
      read_columns(piece, *layouts_[piece.element], table);
    } else {
      BinaryRows source{{piece.start, end()}, is_swapped()};
      read_rows(source, element, piece.rows, table);
    }
  }

 private:
  [[nodiscard]] const char* end() const { return header_.body.data() + header_.body.size(); }
  [[nodiscard]] bool is_swapped() const { return header_.format == Header::Format::kBigEndian; }
  [[nodiscard]] TextRows text_from(const char* start) const {
    return {{header_.file, {start, end()}}, end(), rows_are_lines_};
  }

  /// The slow way, for rows whose places only reading them tells.
  template <class Rows>
  void walk(Rows& source, size_t index) {
    const Element& element = header_.elements[index];
    Table table;
    for (size_t row = 0; row < element.rows; row += kPieceRows) {
      pieces_.push_back({index, row, std::min(kPieceRows, element.rows - row), end() - source.room()});
      read_rows(source, element, pieces_.back().rows, table);
    }
  }

  /// False unless each row has a line.
  bool find_line_pieces(ThreadPool& pool) {
    const std::vector<std::string_view> texts = split_lines(header_.body);
    const std::vector<size_t> first_lines = count_lines(texts, pool);
    size_t rows = 0;
    for (const Element& element : header_.elements) rows += element.rows;
    rows_are_lines_ = first_lines.back() >= rows;
    if (!rows_are_lines_) return false;

    size_t element = 0;
    size_t row = 0;
    for (size_t i = 0; i < texts.size(); ++i) {
      size_t lines = first_lines[i + 1] - first_lines[i];
      for (Words words(texts[i]); lines > 0 && element < header_.elements.size();) {
        const size_t count = std::min(lines, header_.elements[element].rows - row);
        pieces_.push_back({element, row, count, words.position()});
        lines -= count;
        row += count;
        if (row < header_.elements[element].rows) continue;
        for (size_t skipped = 0; skipped < count && words.find_word(); ++skipped) words.skip_line();
        ++element;
        row = 0;
      }
    }
    return true;
  }

  /// That of the first row, if every other's lists are as long.
  std::optional<Layout> find_layout(const Element& element, BinaryRows source, ThreadPool& pool) const {
    const std::string_view data = source.left;
    Table first;
    read_rows(source, element, 1, first);
    Layout layout;
    for (size_t i = 0; i < first.size(); ++i) {
      const Property& property = element.properties[i];
      if (property.length_type) layout.stride += size_of(*property.length_type);
      layout.fields.push_back({layout.stride, first[i].values.size()});
      layout.stride += first[i].values.size() * size_of(property.type);
    }
    if (element.rows > data.size() / layout.stride) return std::nullopt;
    std::atomic<bool> are_alike = true;
    for (size_t i = 0; i < first.size(); ++i) {
      const std::optional<Type> type = element.properties[i].length_type;
      if (!type) continue;
      const char* lengths = data.data() + layout.fields[i].offset - size_of(*type);
      pool.for_ranges(element.rows, 4 * kGrain, [&](size_t begin, size_t last) {
        with_type(*type, is_swapped(), [&](const auto& at) {
          const double length = at(lengths);
          size_t row = are_alike ? begin : last;
          while (row < last && at(lengths + row * layout.stride) == length) ++row;
          if (row < last) are_alike = false;
        });
      });
    }
    return are_alike ? std::optional(layout) : std::nullopt;
  }

  void find_binary_pieces(ThreadPool& pool) {
    BinaryRows source{header_.body, is_swapped()};
    for (size_t index = 0; index < header_.elements.size(); ++index) {
      const Element& element = header_.elements[index];
      const std::optional<Layout>& layout = layouts_[index] = find_layout(element, source, pool);
      if (!layout) {
        walk(source, index);
        continue;
      }
      for (size_t row = 0; row < element.rows; row += kPieceRows)
        pieces_.push_back({index, row, std::min(kPieceRows, element.rows - row), &source.left[row * layout->stride]});
      source.left.remove_prefix(element.rows * layout->stride);
    }
  }

  void read_columns(const Piece& piece, const Layout& layout, Table& table) const {
    const Element& element = header_.elements[piece.element];
    table.resize(element.properties.size());
    for (size_t i = 0; i < table.size(); ++i) {
      const Property& property = element.properties[i];
      if (!property.is_wanted) continue;
      const size_t count = layout.fields[i].count;
      const size_t size = size_of(property.type);
      const size_t stride = layout.stride;
      table[i].values.resize(piece.rows * count);
      if (property.length_type) table[i].lengths.assign(piece.rows, count);
      with_type(property.type, is_swapped(), [&](const auto& at) {
        for (size_t item = 0; item < count; ++item) {
          const char* from = piece.start + layout.fields[i].offset + item * size;
          double* to = table[i].values.data() + item;
          for (size_t row = 0; row < piece.rows; ++row) to[row * count] = at(from + row * stride);
        }
      });
    }
  }

  const Header& header_;
  std::vector<std::optional<Layout>> layouts_;
  std::vector<Piece> pieces_;
  bool rows_are_lines_ = false;
};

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
