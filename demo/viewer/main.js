// Opens the scene that the page's `scene` parameter names, and says so when it cannot.

import { fetchScene } from "./scene.js";
import { connectToolbar } from "./toolbar.js";
import { Viewer } from "./viewer.js";

const canvas = document.querySelector("canvas");
const notice = document.getElementById("notice");
const progress = notice.querySelector("progress");

function showNotice(text) {
  notice.replaceChildren(text);
  notice.hidden = false;
}

async function open(url) {
  const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
  if (!gl) {
    throw new Error("The 3D view needs WebGL2, which this browser lacks. The video and files still work.");
  }
  const scene = await fetchScene(url, (share) => (progress.value = share));
  const viewer = new Viewer(gl, scene);
  connectToolbar(viewer, scene);
  notice.hidden = true;
  canvas.addEventListener("webglcontextlost", () => showNotice("The graphics were reset. One moment…"));
  canvas.addEventListener("webglcontextrestored", () => (notice.hidden = true));
  return viewer;
}

export const viewer = await open(new URLSearchParams(location.search).get("scene")).catch((error) =>
  showNotice(error.message),
);
