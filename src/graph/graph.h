// A frame as a list of passes over images. Building it does no work: a device plans and runs it.
#pragma once

#include <deque>
#include <functional>
#include <string_view>
#include <vector>

#include "graph/work.h"

namespace svetlo {

/// One version of an image. Changing an image makes a new version, and using an older one after that is a bug.
struct ImageId {
  uint32_t slot = 0;
  uint32_t version = 0;
  explicit operator bool() const { return slot != 0; }
};

enum class Access : uint8_t {
  kRead,        // the kernel's own pixel
  kReadAround,  // other pixels too, so their writers must have finished
  kWrite,
  kModify,
  kScatter,  // atomic changes to any of a table's records
};

struct ImageUse {
  uint32_t slot;
  Access access;
};

struct ImageRecord {
  Size size;
  int channels = 0;
  uint32_t version = 0;
  int loop = 0;                        // the one that it was made in
  const Resource* imported = nullptr;  // set if it outlives the graph
  bool is_table = false;
  bool is_sparse = false;
};

struct SkipRule {
  std::vector<uint32_t> slots;
  uint32_t mask = 0;
};

inline constexpr size_t kMaxPassImages = 15;

struct Pass {
  std::string_view name;
  Size size;
  Work work;
  std::vector<ImageUse> uses;  // in the order of their handles
  RayScene rays;
  int loop = 0;  // 0: none
  int max_rounds = 1;
  SkipRule skip;
};

class Graph;

/// Turns ids into the handles that a kernel's parameters hold, and records the access. A null id gives a null handle.
class PassBuilder {
 public:
  Image read(ImageId id) { return use(id, Access::kRead); }
  Image read_around(ImageId id) { return use(id, Access::kReadAround); }
  Image modify(ImageId& id);
  Image scatter(ImageId& id) { return change(id, Access::kScatter); }
  /// A new image. The pass must define every pixel that a later one reads.
  Image create(ImageId& id, int channels);
  Image create_if(bool wanted, ImageId& id, int channels) { return wanted ? create(id, channels) : Image{}; }
  /// Replaces the contents of an imported image.
  Image overwrite(ImageId& id);
  Image write(ImageId& id, int channels) { return id ? overwrite(id) : create(id, channels); }

  /// Lets a device leave the pass out in any region where these images' first channels are constant under `mask`.
  /// For a filter that reads at most four pixels away, and whose change to such a region would be too small to see.
  void skip_where_constant(std::initializer_list<ImageId> ids, uint32_t mask);

  void run(const Work& work) { pass_.work = work; }
  void trace(const RayScene& rays, const Work& work) {
    pass_.rays = rays;
    run(work);
  }

 private:
  friend class Graph;
  PassBuilder(Graph& graph, Pass& pass) : graph_(graph), pass_(pass) {}
  Image use(ImageId id, Access access);
  Image change(ImageId& id, Access access);

  Graph& graph_;
  Pass& pass_;
};

class Graph {
 public:
  explicit Graph(Size size) : size_(size) {}

  /// The size of the passes and images that follow. A pass can only `read_around` an image of another size.
  void set_size(Size size) { size_ = size; }

  /// `name` must outlive the graph. Passes that share it are timed together.
  PassBuilder add_pass(std::string_view name);

  uint32_t add_raster_view(const RasterView& view);
  ImageId import(const Resource& image, int channels);
  /// An image's memory as a row of four-word records, `records` for each pixel.
  ImageId import_table(const Resource& image, int records);
  /// Says that the other channels mean nothing where the first is 0, so that a device need not keep them there.
  void make_sparse(ImageId id) { images_.at(id.slot).is_sparse = true; }
  void read_back(ImageId id, void* destination);

  /// The passes that `body` adds run again and again, up to `max_rounds` times, while the first of them draws
  /// something. A device may decide that for each region of the picture, so what they create stays inside.
  template <class Body>
  void while_drawing(int max_rounds, Body body) {
    loop_ = ++loop_count_;
    max_rounds_ = max_rounds;
    body();
    loop_ = 0;
    max_rounds_ = 1;
  }

  /// Lets a device leave undone the regions that it has not begun once `condition` holds. It asks from any thread.
  void stop_when(std::function<bool()> condition) { stop_condition_ = std::move(condition); }
  [[nodiscard]] bool is_stopped() const { return stop_condition_ && stop_condition_(); }

  [[nodiscard]] Size size() const { return size_; }
  /// The most pixels that any image has.
  [[nodiscard]] uint64_t largest_area() const;
  [[nodiscard]] const std::deque<Pass>& passes() const { return passes_; }
  [[nodiscard]] const std::vector<ImageRecord>& images() const { return images_; }
  [[nodiscard]] const std::vector<RasterView>& raster_views() const { return raster_views_; }

 private:
  friend class PassBuilder;

  Size size_;
  std::deque<Pass> passes_;
  std::vector<ImageRecord> images_{1};  // slot 0 is the null image
  std::vector<RasterView> raster_views_;
  std::function<bool()> stop_condition_;
  int loop_ = 0;
  int loop_count_ = 0;
  int max_rounds_ = 1;
};

}  // namespace svetlo
