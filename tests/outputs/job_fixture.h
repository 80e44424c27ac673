#pragma once

#include <set>

#include "io/file.h"
#include "io/json.h"
#include "support.h"
#include "svetlo/job.h"

namespace svetlo {

/// Runs small jobs in the test's folder.
class JobTest : public GltfTest {
 protected:
  void set_scene(std::string_view toml) { job.scene = put("scene.toml", toml); }
  [[nodiscard]] std::string at(const std::string& name) const { return folder / name; }

  JobStats run(const std::string& output) {
    job.output = at(output);
    return run_job(job, {[&](std::string_view warning) { warnings.emplace_back(warning); }, {}, &interrupt});
  }

  /// The contents of all files under a folder, by their names in it, but for the records.
  [[nodiscard]] std::map<std::string, std::string> files_in(const std::string& name) const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / name)) {
      const std::string path = entry.path().lexically_relative(folder / name);
      if (entry.is_regular_file() && !path.starts_with(".svetlo/")) files[path] = contents_of(entry.path());
    }
    return files;
  }

  [[nodiscard]] std::set<std::string> names_in(const std::string& name) const {
    std::set<std::string> names;
    for (const auto& [path, contents] : files_in(name)) names.insert(path);
    return names;
  }

  Json read_json(const std::string& name) {
    return json_files_.emplace_back(std::make_unique<JsonFile>(name, contents_of(folder / name)))->root();
  }

  Job job{.size = Size{40, 30}, .settings = {{"samples", "1"}}, .device = "cpu", .threads = 2};
  Interrupt interrupt;
  std::vector<std::string> warnings;

 private:
  std::vector<std::unique_ptr<JsonFile>> json_files_;
};

}  // namespace svetlo
