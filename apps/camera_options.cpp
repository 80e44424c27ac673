#include "option_group.h"

namespace svetlo::cli {

void add_camera_options(CLI::App& command, CameraOptions& view) {
  Group group(command, "Camera (default: the file's first, else automatic)");
  group.add("--eye", "X,Y,Z", "in the file's own coordinates", view.eye, parse_vector);
  group.add("--target", "X,Y,Z", "default: the model's centre", view.target, parse_vector);
  group.add("--up", "X,Y,Z", "default: 0,1,0", view.up, parse_vector);
  group.add("--fov", "DEG", "full vertical angle", view.fov, parse_number);
  group.add("--ortho", "HEIGHT", "an orthographic view, this many scene units high", view.ortho, parse_number);
  group.add("--orbit", "AZIMUTH,ELEVATION", "frame the model from this direction; default: 30,20", view.orbit,
            parse_orbit);
  group.add_plain("--camera", "NAME_OR_INDEX", "a camera in the file", view.camera);
  group.add("--cameras", "FILE", "a frame for each pose of NeRF's transforms.json",
            [&](Text path) { view.cameras = path; });
  group.add_plain("--turntable", "N", "N frames round the model", view.turntable);
}

}  // namespace svetlo::cli
