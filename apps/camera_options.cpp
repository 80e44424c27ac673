#include "option_group.h"

namespace svetlo::cli {

void add_camera_options(CLI::App& command, CameraOptions& view) {
  Group place(command, "Camera (default: the file's first, else automatic)");
  place.add("--eye", "X,Y,Z", "in the file's own coordinates", view.eye, parse_vector);
  place.add("--target", "X,Y,Z", "default: the model's centre", view.target, parse_vector);
  place.add("--up", "X,Y,Z", "default: the model's up axis", view.up, parse_vector);
  place.add("--orbit", "AZIMUTH,ELEVATION", "frame the model from this direction; default: 30,20", view.orbit,
            parse_orbit);
  place.add_plain("--camera", "NAME_OR_INDEX", "a camera in the file", view.camera);
  place.add("--cameras", "PATH", "a frame for each pose of a NeRF, COLMAP or BOP file or folder",
            [&](Text path) { view.cameras = path; });
  place.add_plain("--turntable", "N", "N frames round the model", view.turntable);
  place.add_plain("--views", "N", "N frames from all over a sphere round the model, by the setting seed", view.views);
  place.add("--stereo", "BASELINE", "a left and a right picture, from eyes this far apart", view.stereo, parse_number);

  Group lens(command, "Lens");
  lens.add("--fov", "DEG", "full vertical angle", view.fov, parse_number);
  lens.add("--ortho", "HEIGHT", "an orthographic view, this many scene units high", view.ortho, parse_number);
  lens.add("--intrinsics", "FX,FY,CX,CY[,...]",
           "OpenCV's K for a picture of --size, and 4, 5 or 8 of its distortion "
           "coefficients",
           view.intrinsics, parse_intrinsics);
  lens.add_flag("--fisheye", "--intrinsics are of OpenCV's fisheye model", view.fisheye);
  lens.add_flag("--panorama", "an equirectangular picture of all round the eye", view.panorama);
}

}  // namespace svetlo::cli
