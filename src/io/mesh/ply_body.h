// Decodes a PLY file's rows, a few thousand at a time, into columns of doubles.
#pragma once

#include <atomic>

#include "io/mesh/ply_header.h"
#include "io/mesh/soup.h"

namespace svetlo::mesh::ply {

inline constexpr size_t kPieceRows = size_t{1} << 13;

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

inline void clear(Table& table, const Element& element) {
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

}  // namespace svetlo::mesh::ply
