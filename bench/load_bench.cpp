// load_bench FILE THREADS ROUNDS: loads a model so many times, and prints a line of JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "core/stopwatch.h"
#include "io/model_file.h"

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: load_bench FILE THREADS ROUNDS");
  std::vector<double> times;
  size_t triangles = 0;
  for (int round = std::stoi(argv[3]); round > 0; --round) {
    const svetlo::Stopwatch stopwatch;
    svetlo::ThreadPool pool(std::stoi(argv[2]));
    const svetlo::Model model = svetlo::read_model(argv[1], {}, pool);
    times.push_back(stopwatch.ms());
    triangles = 0;
    for (const svetlo::Instance& instance : model.instances) {
      for (const svetlo::Primitive& primitive : model.meshes[instance.mesh].primitives)
        triangles += primitive.indices.size() / 3;
    }
  }
  fmt::print(R"({{"triangles": {}, "ms": [{:.4f}]}})"
             "\n",
             triangles, fmt::join(times, ", "));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
