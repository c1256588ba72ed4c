// The buttons, the legend and the hint that lie over the picture.

import { above, atPhoto, behind, distanceBetween, openingPhoto, overhead } from "viewer/camera.js";
import { connectMeasure, connectScaleBar } from "viewer/rulers.js";

const DEPTH_TICKS = 4;
const AMONG_CAMERAS_M = 3; // From nearer than this, the cameras cannot be seen.
const HINTS = {
  mouse: {
    walk: "Drag to look around · click, then W A S D or arrows to walk, Q E for height",
    orbit: "Drag to orbit · click, then scroll to zoom · right-drag to slide",
  },
  touch: {
    walk: "Drag to look around · pinch to walk",
    orbit: "Drag to orbit · pinch to zoom · two fingers to slide",
  },
};

const byId = (id) => document.getElementById(id);
const cssColor = (rgb) => `rgb(${rgb.join(" ")})`;
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function connectToolbar(viewer) {
  connectPlaces(viewer);
  connectLayers(viewer);
  connectCameras(viewer);
  connectMeasure(viewer, byId("measure"), byId("measurement"));
  connectScaleBar(viewer, byId("scale"));
  byId("modes").addEventListener(
    "click",
    ({ target }) => target.value && setMode(viewer.controls, target.value),
  );
  setMode(viewer.controls, "walk");

  byId("snapshot").addEventListener("click", () => {
    create("a", { href: viewer.snapshot(), download: "snapshot.png" }).click();
  });
  byId("full-screen").hidden = !document.fullscreenEnabled;
  byId("full-screen").addEventListener("click", () => {
    if (document.fullscreenElement) document.exitFullscreen();
    else document.documentElement.requestFullscreen();
  });
  byId("toolbar").hidden = false;
}

/** Marks the one button of a group that has this value, or none. */
function markChosen(group, value) {
  for (const button of group.children) button.setAttribute("aria-pressed", button.value === value);
}

function setMode(controls, mode) {
  controls.mode = mode;
  markChosen(byId("modes"), mode);
  byId("hint").textContent = HINTS[matchMedia("(pointer: coarse)").matches ? "touch" : "mouse"][mode];
}

function go(controls, camera, mode, place = null) {
  controls.flyTo(camera);
  setMode(controls, mode);
  markChosen(byId("places"), place);
}

function connectPlaces(viewer) {
  const { controls } = viewer;
  const addPlace = (text, title, mode, cameraFor) => {
    const button = byId("places").appendChild(create("button", { textContent: text, value: text, title }));
    button.addEventListener("click", () => go(controls, cameraFor(viewer.scene), mode, text));
  };
  addPlace("Bird's-eye", "The whole scene from the air", "orbit", above);
  addPlace("Map", "The whole scene from straight above", "orbit", overhead);
  for (const [index, photo] of viewer.scene.photos.entries()) {
    addPlace(`Photo ${index + 1}`, photo.name, "walk", () => atPhoto(photo));
  }
  markChosen(byId("places"), `Photo ${openingPhoto(viewer.scene) + 1}`);
  controls.addEventListener("input", () => markChosen(byId("places"), null));
}

function connectCameras(viewer) {
  const { controls } = viewer;
  byId("cameras").addEventListener("click", () => {
    const cameras = !viewer.settings.cameras;
    viewer.change({ cameras });
    byId("cameras").setAttribute("aria-pressed", cameras);
    const isNear = ({ position }) => distanceBetween(position, controls.camera.position) < AMONG_CAMERAS_M;
    if (cameras && viewer.scene.photos.some(isNear)) go(controls, behind(controls.camera), "orbit");
  });
}

function connectLayers(viewer) {
  const { scene } = viewer;
  const classes = scene.classNames.map((name, label) => swatch(name, scene.classColors[label]));
  const legends = {
    color: [],
    classes,
    depth: [depthRamp(scene)],
    imagined: [swatch("Imagined: no photo shows it", scene.imaginedColor)],
    voxels: classes.slice(1), // No voxel is sky.
    lidar: [depthRamp(scene), create("span", { textContent: "64 beams from the first camera" })],
  };
  byId("layers").addEventListener("click", ({ target: { value: layer } }) => {
    if (!layer) return;
    viewer.change({ layer });
    markChosen(byId("layers"), layer);
    byId("legend").replaceChildren(...legends[layer]);
  });
  // These two layers come later than the first splats, and a preview has no LiDAR.
  viewer.addEventListener("frame", () => {
    for (const layer of ["voxels", "lidar"]) {
      byId("layers").querySelector(`[value=${layer}]`).hidden = !viewer.scene[layer];
    }
  });
}

function swatch(name, color) {
  return create("span", { className: "class", textContent: name, style: `--color: ${cssColor(color)}` });
}

function depthRamp({ depthColors, depthRangeM: [nearM, farM] }) {
  const ramp = create("div", { className: "ramp", style: `--colors: ${depthColors.map(cssColor)}` });
  for (let tick = 0; tick < DEPTH_TICKS; tick++) {
    const depthM = nearM * (farM / nearM) ** (tick / (DEPTH_TICKS - 1));
    ramp.append(create("span", { textContent: `${Math.round(depthM)} m` }));
  }
  return ramp;
}
