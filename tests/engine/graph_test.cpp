#include <gmock/gmock.h>

#include <map>

#include "graph/plan.h"
#include "render/rig.h"
#include "svetlo/error.h"

namespace svetlo {
namespace {

using testing::ElementsAre;

ImageId step(Graph& graph, const char* name, ImageId own_pixel = {}, ImageId neighbours = {}) {
  ImageId result;
  PassBuilder pass = graph.add_pass(name);
  pass.read(own_pixel);
  pass.read_around(neighbours);
  pass.run(FillParams{pass.create(result, 2)});
  return result;
}

std::vector<std::string> stages_of(const Plan& plan) {
  std::vector<std::string> result;
  for (const PlannedStage& stage : plan.stages) {
    result.emplace_back();
    for (const Pass* pass : stage.passes) result.back() += pass->name[0];
  }
  return result;
}

TEST(Graphs, DropWhatNothingReadsAndSplitWhereNeighboursAreRead) {
  Graph graph({8, 8});
  const ImageId a = step(graph, "a");
  step(graph, "unused", {}, step(graph, "unused", a));
  const ImageId b = step(graph, "b", a);
  const ImageId c = step(graph, "c", {}, b);
  graph.read_back(step(graph, "d", c, b), nullptr);
  const Plan plan = make_plan(graph);
  EXPECT_THAT(stages_of(plan), ElementsAre("ab", "cdr"));
  EXPECT_EQ(plan.frame_planes, 2);
}

TEST(Graphs, SplitWhereTheSizeChangesAndRoundAScatter) {
  Graph graph({8, 8});
  ImageId small;
  PassBuilder first = graph.add_pass("small");
  first.run(FillParams{first.create(small, 1)});
  graph.set_size({16, 16});
  EXPECT_THROW(graph.add_pass("no pixel of its own").read(small), Error);

  ImageId large;
  PassBuilder second = graph.add_pass("large");
  second.read_around(small);
  second.run(FillParams{second.create(large, 4)});
  PassBuilder third = graph.add_pass("scatter");
  third.run(FillParams{third.scatter(large)});
  graph.read_back(large, nullptr);
  EXPECT_EQ(make_plan(graph).stages.size(), 4);
}

TEST(Graphs, ALongChainReusesItsMemory) {
  Graph graph({8, 8});
  ImageId image;
  for (int i = 0; i < 100; ++i) image = step(graph, "link", image);
  graph.read_back(image, nullptr);
  EXPECT_EQ(make_plan(graph).local_planes, 4);
}

TEST(Graphs, RefuseStaleVersionsAndImagesFromInsideALoop) {
  Graph graph({8, 8});
  ImageId current = step(graph, "first");
  const ImageId stale = current;
  graph.add_pass("change").modify(current);
  EXPECT_THROW(step(graph, "late", stale), Error);

  ImageId inner;
  graph.while_drawing(2, [&] { inner = step(graph, "inside", current); });
  EXPECT_THROW(step(graph, "outside", inner), Error);
}

// Follows each plane's contents through random graphs.
TEST(Graphs, PlansNeverOverwriteALiveImageOrMissABarrier) {
  Random random(7);
  for (int round = 0; round < 300; ++round) {
    Graph graph({8, 8});
    std::vector<ImageId> images{step(graph, "source")};
    for (int i = 0; i < 25; ++i) {
      PassBuilder pass = graph.add_pass("pass");
      const size_t first = random.below(images.size());
      const size_t second = random.below(images.size());
      random.below(4) == 0 ? pass.read_around(images[first]) : pass.read(images[first]);
      if (random.below(3) == 0 && first != second) pass.modify(images[second]);
      ImageId made;
      pass.run(FillParams{pass.create(made, 1 + static_cast<int>(random.below(4)))});
      images.push_back(made);
    }
    for (int i = 0; i < 3; ++i) graph.read_back(images[random.below(images.size())], nullptr);

    const Plan plan = make_plan(graph);
    std::map<int, uint32_t> local_holder;
    std::map<int, uint32_t> frame_holder;
    for (size_t stage = 0; stage < plan.stages.size(); ++stage) {
      std::map<uint32_t, int> kinds;  // 1: written, 2: read around
      for (const Pass* pass : plan.stages[stage].passes) {
        for (const bool is_checking : {false, true}) {
          for (const ImageUse use : pass->uses) {
            const ImagePlace& place = plan.places[use.slot];
            kinds[use.slot] |= use.access == Access::kRead ? 0 : use.access == Access::kReadAround ? 2 : 1;
            for (int channel = 0; channel < graph.images()[use.slot].channels; ++channel) {
              if (is_checking) {
                ASSERT_EQ(place.first_stage == stage ? local_holder[place.local_plane + channel]
                                                     : frame_holder[place.frame_plane + channel],
                          use.slot);
              } else if (use.access == Access::kWrite) {
                local_holder[place.local_plane + channel] = use.slot;
                if (place.frame_plane >= 0) frame_holder[place.frame_plane + channel] = use.slot;
              }
            }
          }
        }
      }
      for (const auto& [slot, kind] : kinds) {
        ASSERT_NE(kind, 3);
        // Results leave a tile when its stage ends, so they must still be there.
        const ImagePlace& place = plan.places[slot];
        if (place.first_stage == stage && place.last_stage > stage) {
          ASSERT_EQ(local_holder[place.local_plane], slot);
        }
      }
    }
  }
}

}  // namespace
}  // namespace svetlo
