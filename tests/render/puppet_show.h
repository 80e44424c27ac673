// A scene in which everything moves, by keys for the renderer and by formulas for the tests.
#pragma once

#include "rig.h"

namespace svetlo {

/// Its one clip lasts a second.
class PuppetShow {
 public:
  /// Each part goes evenly from its first value to its second.
  struct Course {
    dvec3 from{0};
    dvec3 to = from;
    dvec3 axis{0, 0, 1};
    double degrees = 0;  // turned by the end; less than 180
    dvec3 last_scale{1};
    std::optional<uint32_t> parent;
    double shown_until = 2;
  };

  explicit PuppetShow(uint32_t seed) {
    Random random(seed);
    const auto wander = [&](const dvec3& from, std::optional<uint32_t> parent = {}) {
      return Course{
          from, from + random.point(0.3), random.direction(), random.between(20, 70), 1.0 + random.point(0.3), parent};
    };
    add_body(make_rectangle({6, 6}), lambert(vec3(0.7F)), add_node({.from = {0, 0, -1}}));
    const uint32_t root = add_node(wander({0, 0, 0}));
    const uint32_t elbow = add_node(wander({0.3, 0, 0}, root));
    joints_ = {root, elbow, add_node(wander({0, 0.3, 0}, elbow))};
    // The skinned node goes its own way, which must not count.
    add_body(make_puppet(random), lambert({0.8, 0.5, 0.2}), add_node(wander({5, 5, 5})));
    add_body(make_rounded_box(dvec3(0.4), 0.1), lambert({0.2, 0.5, 0.8}), add_node(wander({-0.7, 0.6, 0}, root)));
    // Flat at half time, and mirrored after it.
    const auto dome = [](double u, double v) { return dvec3(u - 0.5, v - 0.5, u * (1 - u) + v * (1 - v)) * 0.6; };
    Material both_sides = lambert({0.3, 0.8, 0.3});
    both_sides.double_sided = true;
    add_body(make_surface({8, 8}, dome), both_sides,
             add_node({.from = {0.7, -0.6, 0}, .axis = {1, 1, 0}, .degrees = 40, .last_scale = {1, 1, -1}}));
    const uint32_t blinker = add_node({.from = {-0.7, -0.6, 0}, .shown_until = 0.6});
    add_body(make_sphere(0.2, 8), lambert(vec3(0.9F)), add_node({.parent = blinker}));
    add_body(make_sphere(0.1, 8), {.base_color = {0, 0, 0, 1}, .metallic = 0, .specular = 0, .emission = vec3(20)},
             add_node({.from = {0.9, 0.8, -0.6}, .to = {-0.2, 0.9, -0.7}}));
    lamp_ = add_node({.from = {-1, 1, 3}, .to = {1, -1, 3}});
  }

  [[nodiscard]] Model animated() const {
    Model model = bodies_;
    Rig rig{.takes = {{0, 1}}, .instance_nodes = body_nodes_, .light_nodes = {lamp_}, .placings = {Placing()}};
    const auto add_track = [&](Track track, const std::vector<float>& keys) {
      track.values.first = rig.values.size();
      track.keys = keys;
      rig.values.insert(rig.values.end(), keys.begin(), keys.begin() + track.values.count);
      rig.takes[0].tracks.push_back(track);
    };
    const auto add_line = [&](const vec3& from, const vec3& to) {
      add_track({.values = {0, 3}, .times = {0, 1}}, {from.x, from.y, from.z, to.x, to.y, to.z});
    };
    for (const Course& course : courses_) {
      rig.nodes.push_back({.parent = course.parent, .first_value = static_cast<uint32_t>(rig.values.size())});
      const double half = glm::radians(course.degrees) / 2;
      const vec4 turn(glm::normalize(course.axis) * std::sin(half), std::cos(half));
      add_line(course.from, course.to);
      add_track({.values = {0, 4}, .is_rotation = true, .times = {0, 1}}, {0, 0, 0, 1, turn.x, turn.y, turn.z, turn.w});
      add_line(vec3(1), course.last_scale);
      add_track({.values = {0, 1},
                 .interpolation = Interpolation::kStep,
                 .times = {0, static_cast<float>(course.shown_until)}},
                {1, course.shown_until < 1 ? 0.0F : 1.0F});
    }
    Node& puppet = rig.nodes[body_nodes_[kPuppet]];
    puppet.skin = 0;
    puppet.weights = {static_cast<uint32_t>(rig.values.size()), 1};
    add_track({.values = {0, 1}, .times = {0, 1}}, {0, 1});
    Skin& skin = rig.skins.emplace_back(Skin{joints_});
    for (const uint32_t joint : joints_) skin.joint_from_mesh.push_back(glm::inverse(world(joint, 0)));
    model.lights = {lamp_at(0)};
    model.clips = {{"show", 1}};
    model.rigs = {rig};
    return model;
  }

  /// A model in which nothing moves.
  [[nodiscard]] Model frozen(double time) const {
    Model model = bodies_;
    model.lights = {lamp_at(time)};
    for (size_t body = 0; body < body_nodes_.size(); ++body) {
      Primitive& shape = model.meshes[body].primitives[0];
      const std::optional<uint32_t> parent = courses_[body_nodes_[body]].parent;
      if (parent && time >= courses_[*parent].shown_until) shape.indices.clear();
      model.instances[body].world_from_mesh = body == kPuppet ? dmat4(1) : world(body_nodes_[body], time);
      for (size_t vertex = 0; body == kPuppet && vertex < shape.positions.size(); ++vertex) {
        dmat4 blend(0);
        for (const Influence& influence : std::span(shape.influences).subspan(3 * vertex, 3)) {
          const uint32_t joint = joints_[influence.joint];
          blend += world(joint, time) * glm::inverse(world(joint, 0)) * double{influence.weight};
        }
        const MorphTarget& target = shape.targets[0];
        shape.positions[vertex] =
            transform_point(blend, dvec3(shape.positions[vertex]) + dvec3(target.positions[vertex]) * time);
        shape.normals[vertex] = glm::normalize(glm::transpose(glm::inverse(dmat3(blend))) *
                                               (dvec3(shape.normals[vertex]) + dvec3(target.normals[vertex]) * time));
      }
    }
    return model;
  }

  static constexpr size_t kPuppet = 1;  // among the instances

 private:
  static Primitive make_puppet(Random& random) {
    Primitive shape = make_sphere(0.5, 48);
    const dvec3 waves = random.point(6);
    MorphTarget& target = shape.targets.emplace_back();
    shape.influences_per_vertex = 3;
    for (const vec3& position : shape.positions) {
      target.positions.emplace_back(position * static_cast<float>(0.3 * std::sin(glm::dot(dvec3(position), waves))));
      target.normals.emplace_back(0.3F * position.y, 0, 0);
      const vec3 shares = glm::exp(position * 3.0F);
      for (uint32_t joint = 0; joint < 3; ++joint)
        shape.influences.push_back({joint, shares[joint] / (shares.x + shares.y + shares.z)});
    }
    return shape;
  }

  uint32_t add_node(const Course& course) {
    courses_.push_back(course);
    return courses_.size() - 1;
  }

  void add_body(Primitive shape, const Material& material, uint32_t node) {
    add(bodies_, std::move(shape), material);
    body_nodes_.push_back(node);
  }

  [[nodiscard]] dmat4 world(uint32_t node, double time) const {
    const Course& course = courses_[node];
    const dmat4 local = glm::scale(
        glm::translate(dmat4(1), glm::mix(course.from, course.to, time)) * rotated(course.degrees * time, course.axis),
        glm::mix(dvec3(1), course.last_scale, time));
    return course.parent ? world(*course.parent, time) * local : local;
  }

  [[nodiscard]] Light lamp_at(double time) const { return {.intensity = vec3(20), .position = world(lamp_, time)[3]}; }

  std::vector<Course> courses_;
  Model bodies_;
  std::vector<uint32_t> body_nodes_;
  std::vector<uint32_t> joints_;
  uint32_t lamp_;
};

}  // namespace svetlo
