#include "io/mesh/ply_header.h"

namespace svetlo::mesh::ply {
namespace {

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

}  // namespace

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

void cut_short(const Element& element) {
  fail(ErrorKind::kBadInput, "it is cut short: the data ends before the {} rows of '{}' do", element.rows,
       element.name);
}

}  // namespace svetlo::mesh::ply
