// The buttons, the legend and the hint that lie over the picture.

import { above, atPhoto } from "./camera.js";

const DEPTH_TICKS = 4;
const HINTS = {
  mouse: {
    walk: "Drag to look around · click, then W A S D or arrows to walk, Q E for height",
    orbit: "Drag to orbit · scroll to zoom · right-drag to slide",
  },
  touch: {
    walk: "Drag to look around · pinch to walk",
    orbit: "Drag to orbit · pinch to zoom · two fingers to slide",
  },
};

const byId = (id) => document.getElementById(id);
const cssColor = (rgb) => `rgb(${rgb.join(" ")})`;
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function connectToolbar(viewer, scene) {
  connectPlaces(viewer.controls, scene);
  connectLayers(viewer, scene);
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

function connectPlaces(controls, scene) {
  const group = byId("places");
  const places = [
    {
      text: "Bird's-eye",
      title: "The whole scene from above",
      camera: above(scene.footprintM),
      mode: "orbit",
    },
    ...scene.photos.map((photo, index) => ({
      text: `Photo ${index + 1}`,
      title: photo.name,
      camera: atPhoto(photo),
      mode: "walk",
    })),
  ];
  for (const { text, title, camera, mode } of places) {
    const button = group.appendChild(create("button", { textContent: text, value: text, title }));
    button.addEventListener("click", () => {
      controls.flyTo(camera);
      setMode(controls, mode);
      markChosen(group, text);
    });
  }
  markChosen(group, "Photo 1");
  controls.addEventListener("input", () => markChosen(group, null));
}

function connectLayers(viewer, scene) {
  const legends = {
    color: [],
    classes: scene.classNames.map((name, label) => swatch(name, scene.classColors[label])),
    depth: depthLegend(scene),
    imagined: [swatch("Imagined: no photo shows it", scene.imaginedColor)],
  };
  byId("layers").addEventListener("click", ({ target: { value: layer } }) => {
    if (!layer) return;
    viewer.showLayer(layer);
    markChosen(byId("layers"), layer);
    byId("legend").replaceChildren(...legends[layer]);
  });
}

function swatch(name, color) {
  return create("span", { className: "class", textContent: name, style: `--color: ${cssColor(color)}` });
}

function depthLegend({ depthColors, depthRangeM: [nearM, farM] }) {
  const ramp = create("div", { className: "ramp", style: `--colors: ${depthColors.map(cssColor)}` });
  for (let tick = 0; tick < DEPTH_TICKS; tick++) {
    const depthM = nearM * (farM / nearM) ** (tick / (DEPTH_TICKS - 1));
    ramp.append(create("span", { textContent: `${Math.round(depthM)} m` }));
  }
  return [ramp];
}
