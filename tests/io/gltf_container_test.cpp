#include "machine.h"
#include "support.h"

namespace svetlo {
namespace {

namespace fs = std::filesystem;

class GltfContainer : public GltfTest {
 protected:
  vec3 read_through(std::string_view uri, const std::string& prefix = "") {
    fields["buffers"] = fmt::format(R"([{{"uri": "{}", "byteLength": {}}}])", uri, buffer.size());
    return read(put("model/model.gltf", prefix + json())).meshes.at(0).primitives.at(0).positions.at(2);
  }
};

TEST_F(GltfContainer, FileNamesMayBeRawOrEscaped) {
  put("model/sub folder/é 5%.bin", buffer);
  for (const char* uri : {"sub folder/é 5%.bin", "sub%20folder/%C3%a9%205%25.bin", R"(./sub folder\\\u00e9 5%.bin)",
                          "other/../sub folder/é 5%.bin", "SUB FOLDER/É 5%.BIN"}) {
    EXPECT_EQ(read_through(uri), vec3(0, 1, 0)) << uri;
  }
}

TEST_F(GltfContainer, DataUrisCrlfAndAByteOrderMark) {
  const std::string uri = "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA";
  fields["asset"] = "{\r\n\"version\":\r\n\"2.0\"\r\n}\r\n";
  EXPECT_EQ(read_through(uri, "\xEF\xBB\xBF"), vec3(0, 1, 0));
  buffer += 'a';
  EXPECT_EQ(read_through(uri + "YQ=="), vec3(0, 1, 0));
  buffer += 'a';
  expect_error([&] { read_through(uri + "YQ=="); }, ErrorKind::kBadInput, "byteLength: is 38, but there are 37 bytes");
  expect_error([&] { read_through(uri + "Y*E="); }, ErrorKind::kBadInput,
               "buffers[0].uri: the data is not valid base64");
  expect_error([&] { read_through("data:,abc"); }, ErrorKind::kBadInput, "must be base64");
}

TEST_F(GltfContainer, ABufferThatIsOutOfReachIsAnError) {
  put("outside.bin", buffer);
  expect_error([&] { read_through("lost.bin"); }, ErrorKind::kBadInput, "buffers[0].uri: 'lost.bin': there is no such");
  expect_error([&] { read_through("../outside.bin"); }, ErrorKind::kBadInput, "--asset-root");
  loading.asset_root = folder;
  EXPECT_EQ(read_through("../outside.bin"), vec3(0, 1, 0));
}

TEST_F(GltfContainer, BrokenFilesAreNamed) {
  const auto expect_refused = [&](const std::string& contents, std::string_view words) {
    expect_error([&] { read(put("bad.glb", contents)); }, ErrorKind::kBadInput, words);
  };
  const auto with_byte = [&](size_t offset, char value) {
    std::string file = glb();
    file.at(offset) = value;
    return file;
  };
  expect_refused("", "bad.glb: not valid JSON");
  expect_refused("[]", "bad.glb: must be an object");
  expect_refused(glb().substr(0, glb().size() - 5), "bad.glb: the GLB file ends 5 bytes early");
  expect_refused(with_byte(4, 1), "only GLB version 2");
  expect_refused(with_byte(16, 'X'), "the first GLB chunk is not JSON");
  expect_error([&] { read(folder / "none.glb"); }, ErrorKind::kBadInput, "none.glb: No such file");
}

TEST_F(GltfContainer, ReadsTheSharedModelsOrNamesWhatTheyNeed) {
  const fs::path data = data_folder();
  if (!fs::exists(data)) GTEST_SKIP() << "skipped: there are no sample models in " << data;
  int read_count = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(data)) {
    const fs::path& path = entry.path();
    if (path.extension() != ".gltf" && path.extension() != ".glb") continue;
    try {
      EXPECT_FALSE(read(path).instances.empty()) << path;
      ++read_count;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("needs meshoptimizer 0.23"));
    }
  }
  EXPECT_GT(read_count, 0);
}

}  // namespace
}  // namespace svetlo
