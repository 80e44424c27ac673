#include "support.h"

#include <spng.h>

#include <cstdlib>
#include <fstream>
#include <random>

#include "io/file.h"
#include "io/gltf.h"

namespace svetlo {

FolderTest::FolderTest() {
  std::string name = std::filesystem::temp_directory_path() / "svetlo-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(ErrorKind::kCannotWrite, "cannot create {}", name);
  folder = name;
}

FolderTest::~FolderTest() { std::filesystem::remove_all(folder); }

std::filesystem::path FolderTest::put(const std::string& name, std::string_view contents) const {
  std::filesystem::path path = folder / name;
  std::filesystem::create_directories(path.parent_path());
  std::filesystem::remove(path);  // ext4 flushes a file that is truncated and rewritten
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

std::string contents_of(const std::filesystem::path& path) { return std::string(text_of(read_file(path).span())); }

void expect_error(const std::function<void()>& action, ErrorKind kind, std::string_view words) {
  try {
    action();
    ADD_FAILURE() << "no error; expected: " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_THAT(error.what(), HasSubstr(std::string(words)));
  }
}

void expect_survives_mutation(const std::string& original, int count, const std::function<void(std::string)>& read) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < count; ++round) {
    std::string mutant = original;
    const size_t place = random() % mutant.size();
    if (round % 8 == 0) {
      mutant.resize(place);
    } else if (round % 2 == 0) {
      mutant[place] = static_cast<char>(random());
    } else {  // a changed digit leaves JSON valid, and so reaches the checks behind the parser
      const auto digit = std::find_if(mutant.begin() + static_cast<ptrdiff_t>(place), mutant.end(), is_digit);
      if (digit != mutant.end()) *digit = static_cast<char>('0' + random() % 10);
    }
    try {
      read(mutant);
    } catch (const Error& error) {
      EXPECT_NE(error.kind(), ErrorKind::kInternal) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, count);
}

std::string make_png(const PngSpec& spec) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1);
  spng_ihdr header{static_cast<uint32_t>(spec.size.width), static_cast<uint32_t>(spec.size.height), spec.bit_depth,
                   spec.color_type};
  spng_set_ihdr(context.get(), &header);
  spng_set_gama(context.get(), 1.0);  // which decoders must ignore

  spng_plte palette{};
  for (const glm::u8vec3& color : spec.palette) palette.entries[palette.n_entries++] = {color.x, color.y, color.z};
  if (!spec.palette.empty()) spng_set_plte(context.get(), &palette);
  spng_trns transparency{};
  for (const uint8_t alpha : spec.palette_alphas) transparency.type3_alpha[transparency.n_type3_entries++] = alpha;
  if (!spec.palette_alphas.empty()) spng_set_trns(context.get(), &transparency);

  int status = spng_encode_image(context.get(), spec.rows.data(), spec.rows.size(), SPNG_FMT_RAW, SPNG_ENCODE_FINALIZE);
  EXPECT_EQ(status, 0) << spng_strerror(status);
  size_t size = 0;
  const std::unique_ptr<void, decltype(&free)> bytes(spng_get_png_buffer(context.get(), &size, &status), free);
  return {static_cast<const char*>(bytes.get()), size};
}

std::vector<uint8_t> decode_pixels(const SourceImage& image) {
  std::vector<uint8_t> pixels(size_t{4} * image.size.width * image.size.height);
  image.decode(pixels);
  return pixels;
}

GltfTest::GltfTest() {
  fields = {{"asset", R"({"version": "2.0"})"}, {"nodes", R"([{"mesh": 0}])"}};
  add_accessor<float>("VEC3", kFloat, {0, 0, 0, 1, 0, 0, 0, 1, 0});
  set_primitive(R"({"attributes": {"POSITION": 0}})");
}

int GltfTest::add_view(std::string_view bytes, std::string_view extra) {
  views_.push_back(
      fmt::format(R"({{{} "buffer": 0, "byteOffset": {}, "byteLength": {}}})", extra, buffer.size(), bytes.size()));
  buffer += bytes;
  return static_cast<int>(views_.size()) - 1;
}

int GltfTest::add_accessor(std::string json) {
  accessors_.push_back(std::move(json));
  return static_cast<int>(accessors_.size()) - 1;
}

void GltfTest::set_primitive(std::string_view json) {
  fields["meshes"] = fmt::format(R"([{{"primitives": [{}]}}])", json);
}

std::string GltfTest::json() const {
  std::map<std::string, std::string> all = fields;
  all.emplace("buffers", fmt::format(R"([{{"byteLength": {}}}])", buffer.size()));
  all.emplace("bufferViews", fmt::format("[{}]", fmt::join(views_, ",")));
  all.emplace("accessors", fmt::format("[{}]", fmt::join(accessors_, ",")));
  std::vector<std::string> members;
  members.reserve(all.size());
  for (const auto& [key, value] : all) members.push_back(fmt::format(R"("{}": {})", key, value));
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::string GltfTest::glb() const {
  const auto chunk = [](std::string_view type, std::string data, char padding) {
    data.resize(round_up(data.size(), size_t{4}), padding);
    return raw<uint32_t>({static_cast<uint32_t>(data.size())}).append(type).append(data);
  };
  const std::string chunks = chunk("JSON", json(), ' ') + chunk({"BIN\0", 4}, buffer, '\0');
  return "glTF" + raw<uint32_t>({2, static_cast<uint32_t>(12 + chunks.size())}) + chunks;
}

Model GltfTest::read(const std::filesystem::path& path) const {
  ThreadPool pool(2);
  return read_gltf(path, pool, loading);
}

}  // namespace svetlo
