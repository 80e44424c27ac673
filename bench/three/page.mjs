// The browser's half of driver.mjs. A job has scene, size, fov and poses (eye and target for each frame), and either
// env (a thumbnail, with 4x MSAA) or sun (a lit frame, tuned for llvmpipe with a depth prepass and a cached shadow map).
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { HDRLoader } from 'three/addons/loaders/HDRLoader.js';

function lightWithSun(renderer, scene, direction) {
  const meshes = [];
  scene.traverse((node) => node.isMesh && meshes.push(node));
  const depthOnly = new THREE.MeshBasicMaterial({ colorWrite: false });
  for (const mesh of meshes) {
    mesh.castShadow = mesh.receiveShadow = true;
    if (mesh.material.alphaTest || mesh.material.transparent) continue;
    const prepass = new THREE.Mesh(mesh.geometry, depthOnly);
    prepass.renderOrder = -1;
    mesh.add(prepass);
  }

  const sun = new THREE.DirectionalLight('white', 5);
  sun.position.fromArray(direction).setLength(30);
  sun.castShadow = true;
  sun.shadow.normalBias = 0.04;
  sun.shadow.mapSize.setScalar(2048);
  sun.shadow.camera = new THREE.OrthographicCamera(-18, 18, 18, -18, 0.5, 60);
  Object.assign(renderer.shadowMap, { enabled: true, autoUpdate: false, needsUpdate: true });
  scene.add(sun, new THREE.HemisphereLight(0xccddff, 0x887766, 1));
}

export async function render(job) {
  const [width, height] = job.size;
  const renderer = new THREE.WebGLRenderer({ antialias: Boolean(job.env), preserveDrawingBuffer: true });
  renderer.setSize(width, height);
  renderer.toneMapping = THREE.ACESFilmicToneMapping;

  const [model, environment] = await Promise.all([
    new GLTFLoader().loadAsync(job.scene), job.env && new HDRLoader().loadAsync(job.env)]);
  const scene = new THREE.Scene().add(model.scene);
  scene.background = new THREE.Color(0.6, 0.7, 0.9);
  if (environment) {
    environment.mapping = THREE.EquirectangularReflectionMapping;
    scene.environment = environment;
  } else {
    lightWithSun(renderer, scene, job.sun);
  }

  const gl = renderer.getContext();
  const camera = new THREE.PerspectiveCamera(job.fov, width / height, 0.1, 100);
  const pixels = new Uint8Array(4 * width * height);
  const frames = job.poses.map(([eye, target]) => {
    const start = performance.now();
    camera.position.fromArray(eye);
    camera.lookAt(...target);
    renderer.render(scene, camera);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return performance.now() - start;
  });
  if (gl.isContextLost()) throw new Error('the WebGL context was lost');

  return {
    name: `three.js r${THREE.REVISION}`,
    device: gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info').UNMASKED_RENDERER_WEBGL),
    frames,
    png: renderer.domElement.toDataURL().split(',')[1],
  };
}
