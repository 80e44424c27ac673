#pragma once

#include <utility>

#include "graph/device.h"

namespace svetlo {

/// An image that each frame writes and the next one reads.
class History {
 public:
  struct Images {
    ImageId previous;  // null on the first frame and after a cut or a change of size
    ImageId current;
  };

  /// Call once for each frame that writes the image.
  Images advance(Device& device, Graph& graph, int channels) {
    if (graph.size() != size_ || channels != channels_) *this = History();
    size_ = graph.size();
    channels_ = channels;
    std::swap(previous_, current_);
    if (!current_) current_ = device.make_image(size_, channels);
    const bool continues = std::exchange(written_, true);
    return {continues ? graph.import(*previous_, channels) : ImageId{}, graph.import(*current_, channels)};
  }

  void cut() { written_ = false; }

 private:
  Size size_;
  int channels_ = 0;
  std::unique_ptr<Resource> previous_;
  std::unique_ptr<Resource> current_;
  bool written_ = false;
};

}  // namespace svetlo
