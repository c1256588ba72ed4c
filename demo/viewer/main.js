// Opens the scene that the page holds or that follows the # of its address, and says so when it cannot.
// A new address replaces the scene and keeps the camera, which is how a preview gives way to the full scene.

import { axesOf, intrinsicsOf } from "viewer/camera.js";
import { streamScene } from "viewer/scene.js";
import { connectToolbar } from "viewer/toolbar.js";
import { Viewer } from "viewer/viewer.js";

const canvas = document.querySelector("canvas");
const notice = document.getElementById("notice");
const progress = document.querySelector("progress");
const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });

export let viewer = null;
let loading = null;

function showNotice(text) {
  notice.textContent = text;
  notice.hidden = false;
}

async function load(url, signal) {
  if (!gl) {
    throw new Error("The 3D view needs WebGL2, which this browser lacks. The video and files still work.");
  }
  const replacing = viewer?.scene.progress === 1; // A whole scene is not given up for the start of another.
  for await (const scene of streamScene(url, signal)) {
    signal.throwIfAborted();
    Object.assign(progress, { value: scene.progress, hidden: scene.progress === 1 });
    if (!viewer) connectToolbar((viewer = new Viewer(gl, scene)));
    else if (!replacing || scene.progress === 1) viewer.show(scene);
    if (!gl.isContextLost()) notice.hidden = true;
  }
}

function open() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const url = document.getElementById("scene")?.textContent ?? location.hash.slice(1);
  load(url, signal).catch((error) => signal.aborted || showNotice(error.message));
}

canvas.addEventListener("webglcontextlost", () => showNotice("The graphics were reset. One moment…"));
canvas.addEventListener("webglcontextrestored", () => (notice.hidden = true));
window.addEventListener("hashchange", open);
open();

/** For the page around the viewer: the camera, as demo/snapshot.py reads it. */
window.viewpoint = () => {
  if (!viewer) return "";
  const { camera } = viewer.controls;
  const { size } = viewer;
  return JSON.stringify({ ...camera, ...intrinsicsOf(camera, size), size, ...axesOf(camera) });
};
