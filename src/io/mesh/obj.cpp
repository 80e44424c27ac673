// Wavefront's "Object Files" (Advanced Visualizer 3.0, appendix B1). A first pass counts each piece's vertices, so that
// the second can resolve every index, and write every vertex in its place, with no piece waiting for another.
#include <map>

#include "io/mesh/formats.h"
#include "io/mesh/mtl.h"
#include "io/mesh/soup.h"
#include "io/mesh/words.h"

namespace svetlo::mesh {
namespace {

/// Of statements.
struct Counts {
  size_t positions = 0;
  size_t uvs = 0;
  size_t normals = 0;
  size_t faces = 0;

  Counts operator+(const Counts& other) const {
    return {positions + other.positions, uvs + other.uvs, normals + other.normals, faces + other.faces};
  }
};

Counts count_statements(std::string_view text) {
  Counts counts;
  for (Words words(text); words.find_word(); words.skip_line()) {
    const std::string_view key = words.word();
    counts = counts + Counts{key == "v", key == "vt", key == "vn", key == "f"};
  }
  return counts;
}

/// A statement whose effect lasts, perhaps into the next piece.
struct Setting {
  std::string_view key;
  std::string_view value;
};

struct Piece {
  Elements elements;
  std::vector<Setting> settings;  // one for each run
  std::vector<vec4> colors;       // of its own vertices, up to the last that has one
  bool has_curves = false;
};

class PieceReader {
 public:
  PieceReader(Words words, const Counts& first, const Counts& last, const Counts& total, dvec3* points, Soup& soup)
      : words_(words), first_(first), next_(first), last_(last), total_(total), points_(points), soup_(soup) {
    piece_.elements.triangles.reserve(3 * (last.faces - first.faces));
  }

  Piece read() && {
    for (; words_.find_word(); words_.skip_line()) {
      const std::string_view key = words_.word();
      if (key == "v") {
        read_vertex();
      } else if (key == "f" || key == "fo") {
        read_face();
      } else if (key == "vt") {
        const double u = words_.number();
        soup_.uvs[take(&Counts::uvs)] = {u, 1 - (words_.has_word() ? words_.number() : 0)};
      } else if (key == "vn") {
        soup_.normals[take(&Counts::normals)] = vec3{words_.number(), words_.number(), words_.number()};
      } else if (key == "p" || key == "l") {
        read_stroke(key == "l");
      } else if (key == "o" || key == "g" || key == "s" || key == "usemtl" || key == "mtllib") {
        piece_.elements.runs.push_back(piece_.elements.next_run());
        piece_.settings.push_back({key, words_.rest()});
      } else if (key == "curv" || key == "surf") {
        piece_.has_curves = true;
      }
    }
    if (next_.positions != last_.positions) reject_joint();
    return std::move(piece_);
  }

 private:
  struct Corner {
    uint32_t vertex;
    uint32_t uv = kNone;
    uint32_t normal = kNone;
  };

  /// The first pass does not follow a statement past the end of its line, so it may count differently.
  [[noreturn]] void reject_joint() const { words_.reject("a backslash has joined two statements"); }

  size_t take(size_t Counts::* kind) {
    if (next_.*kind == last_.*kind) reject_joint();
    return (next_.*kind)++;
  }

  /// Three more numbers are a colour; one is a weight, which only curves use.
  void read_vertex() {
    const size_t vertex = take(&Counts::positions);
    points_[vertex] = dvec3{words_.number(), words_.number(), words_.number()};
    if (!words_.has_word()) return;
    vec4 color(kOpaque);
    int count = 0;
    for (; count < 3 && words_.has_word(); ++count) color[count] = static_cast<float>(words_.number());
    if (count < 3) return;
    piece_.colors.resize(vertex - first_.positions, kNoColor);
    piece_.colors.push_back(color);
  }

  uint32_t read_index(size_t Counts::* kind) {
    const int64_t index = words_.digits();
    const uint64_t place = static_cast<uint64_t>(index) + (index < 0 ? next_.*kind : ~size_t{0});
    if (place < total_.*kind) return place;
    // Exporters number texture coordinates and normals that they do not write, or put 0 for none.
    if (kind != &Counts::positions && (total_.*kind == 0 || index == 0)) return kNone;
    words_.reject("index {} is not among the {} {}", index, index < 0 ? next_.*kind : total_.*kind,
                  kind == &Counts::positions ? "vertices"
                  : kind == &Counts::uvs     ? "texture coordinates"
                                             : "normals");
  }

  void read_corners() {
    corners_.clear();
    while (words_.has_word()) {
      words_.take('+');
      Corner& corner = corners_.emplace_back(Corner{read_index(&Counts::positions)});
      if (words_.take('/') && !words_.is_at_gap()) {
        const bool skips_uv = words_.take('/');
        if (!skips_uv) corner.uv = read_index(&Counts::uvs);
        if ((skips_uv || words_.take('/')) && !words_.is_at_gap()) corner.normal = read_index(&Counts::normals);
      }
      if (!words_.is_at_gap()) words_.reject_word("part of an index");
    }
  }

  void read_face() {
    read_corners();
    Elements& elements = piece_.elements;
    const size_t count = corners_.size();
    elements.add_face(count, [&](size_t i) { return corners_[i].vertex; });
    if (count < 3) return;
    if (corners_[0].uv != kNone) elements.add_to_face(elements.uvs, count, [&](size_t i) { return corners_[i].uv; });
    if (corners_[0].normal != kNone)
      elements.add_to_face(elements.normals, count, [&](size_t i) { return corners_[i].normal; });
  }

  void read_stroke(bool is_line) {
    read_corners();
    const size_t ends = is_line ? 2 : 1;
    for (size_t first = 0; first + ends <= corners_.size(); ++first)
      piece_.elements.add_face(ends, [&](size_t i) { return corners_[first + i].vertex; });
  }

  Words words_;
  Counts first_;
  Counts next_;
  Counts last_;
  Counts total_;
  dvec3* points_;
  Soup& soup_;
  Piece piece_;
  std::vector<Corner> corners_;
};

/// Numbers names in the order in which they come.
struct Names {
  std::vector<std::string_view> list;
  std::map<std::string_view, uint32_t> numbers;

  uint32_t add(std::string_view name) {
    const auto [place, is_new] = numbers.try_emplace(name, list.size());
    if (is_new) list.push_back(name);
    return place->second;
  }
};

struct Outline {
  Names objects;
  Names materials;
  std::vector<std::string_view> libraries;
};

/// Fills in the runs. Groups are the parts of an object, so they make the instances only where there is one of those.
Outline follow_settings(std::span<const Setting> settings, Elements& elements, std::string_view stem) {
  const auto count_of = [&](std::string_view key) { return std::ranges::count(settings, key, &Setting::key); };
  const std::string_view divider = count_of("o") > 1 || (count_of("o") == 1 && count_of("g") < 2) ? "o" : "g";
  Outline outline;
  Names smoothing_groups;
  Elements::Run state{.object = outline.objects.add(stem)};
  for (size_t i = 0; i < settings.size(); ++i) {
    const auto& [key, value] = settings[i];
    if (key == "o" || key == divider) state.object = outline.objects.add(value.empty() ? stem : value);
    if (key == "usemtl") state.material = outline.materials.add(value);
    if (key == "mtllib") outline.libraries.push_back(value);
    if (key == "s") {
      const std::string_view group = Words(value).word();
      state.smoothing = group == "0" || is_word(group, "off") ? kFaceted : 1 + smoothing_groups.add(group);
    }
    Elements::Run& run = elements.runs[i];
    run = {run.triangles, run.points, run.lines, state.object, state.material, state.smoothing};
  }
  return outline;
}

std::vector<vec4> gather_colors(std::vector<Piece>& pieces, std::span<const Counts> starts, ThreadPool& pool) {
  if (starts_of(pieces, &Piece::colors).back() == 0) return {};
  for (size_t i = 0; i < pieces.size(); ++i)
    pieces[i].colors.resize(starts[i + 1].positions - starts[i].positions, kNoColor);
  std::vector<vec4> colors = join(pieces, &Piece::colors, pool);
  decode_colors(colors, 1, pool);
  return colors;
}

}  // namespace

void read_obj(Reading& file) {
  const SharedBytes bytes = unmarked(file.bytes);
  const std::string_view text = text_of(bytes.span());
  const std::vector<std::string_view> texts = split_lines(text);
  std::vector<Counts> starts(texts.size() + 1);
  file.pool.for_each(texts.size(), [&](size_t i) { starts[i + 1] = count_statements(texts[i]); });
  for (size_t i = 0; i < texts.size(); ++i) starts[i + 1] = starts[i + 1] + starts[i];
  const Counts total = starts.back();
  check_count(std::max({total.positions, total.uvs, total.normals}), "vertices");

  Soup soup{.normals = zeros<vec3>(total.normals), .uvs = zeros<vec2>(total.uvs)};
  std::vector<Piece> pieces(texts.size());
  {
    const RawArray<dvec3> points(total.positions);
    file.pool.for_each(texts.size(), [&](size_t i) {
      pieces[i] = PieceReader({text, texts[i]}, starts[i], starts[i + 1], total, points.data(), soup).read();
    });
    place_points(soup, points.span(), file.pool);
  }
  soup.vertices.colors = gather_colors(pieces, starts, file.pool);
  std::vector<Elements> elements;
  elements.reserve(pieces.size());
  for (Piece& piece : pieces) elements.push_back(std::move(piece.elements));
  soup.elements = join_elements(std::move(elements), file.pool);
  if (total.faces == 0 && total.normals == total.positions) soup.vertices.normals = soup.normals;
  if (std::ranges::any_of(pieces, &Piece::has_curves)) {
    if (total.faces == 0)
      fail(ErrorKind::kBadInput, "it has only free-form curves and surfaces; export it as polygons");
    file.model.warnings.emplace_back("free-form curves and surfaces are left out");
  }

  const Outline outline = follow_settings(join(pieces, &Piece::settings, file.pool), soup.elements, file.name);
  const std::vector<std::string> names(outline.objects.list.begin(), outline.objects.list.end());
  ModelBuilder(file.model, read_materials(outline.libraries, outline.materials.list, file), file.pool)
      .add_objects(std::move(soup), names);
}

}  // namespace svetlo::mesh
