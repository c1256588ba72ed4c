// The lines that lie over the picture: the photos' cameras, and a measured distance.

import { atPhoto, distanceBetween, pixelOf, pointAt } from "viewer/camera.js";

const CAMERA_COLOR = "#5eead4";
const MEASURE_COLOR = "#fde047";
const OUTLINE_COLOR = "#11151c";
// A camera's pyramid grows with its distance, so that it shows from the air too.
const LEAST_PYRAMID_M = 1.2;
const PYRAMID_PER_DISTANCE = 0.06;
const MOST_NUMBERED_CAMERAS = 12; // More numbers would hide each other.
const DOT_RADIUS_PX = 4;

export function drawOverlay(overlay, pixelRatio, { canvas, scene, settings, size, controls: { camera } }) {
  const { cameras, measured } = settings;
  overlay.hidden = !cameras && measured.length === 0;
  if (overlay.hidden) return;
  Object.assign(overlay, { width: canvas.width, height: canvas.height }); // This clears it too.
  // Drawn in software, because Chromium can lose the clearing of an accelerated canvas.
  const context = overlay.getContext("2d", { willReadFrequently: true });
  context.scale(pixelRatio, pixelRatio);
  const pen = new Pen(context, (point) => pixelOf(camera, size, point));
  if (cameras) drawCameras(pen, scene.photos, camera);
  measured.forEach((point) => pen.dot(point, MEASURE_COLOR));
  if (measured.length === 2) {
    pen.line(...measured, MEASURE_COLOR);
    pen.label(middleOf(...measured), formatMetres(distanceBetween(...measured)), MEASURE_COLOR);
  }
}

export const formatMetres = (metres) => `${metres.toFixed(metres < 10 ? 2 : 1)} m`;
const middleOf = (start, end) => start.map((part, axis) => (part + end[axis]) / 2);

function drawCameras(pen, photos, camera) {
  for (const [index, photo] of photos.entries()) {
    const [width, height] = photo.size;
    const depthM = Math.max(
      LEAST_PYRAMID_M,
      PYRAMID_PER_DISTANCE * distanceBetween(photo.position, camera.position),
    );
    const corners = [
      [0, 0],
      [width, 0],
      [width, height],
      [0, height],
    ].map((pixel) => pointAt(atPhoto(photo), photo.size, pixel, depthM));
    for (const [side, corner] of corners.entries()) {
      pen.line(photo.position, corner, CAMERA_COLOR);
      pen.line(corners.at(side - 1), corner, CAMERA_COLOR);
    }
    if (photos.length <= MOST_NUMBERED_CAMERAS) {
      pen.label(middleOf(corners[0], corners[1]), String(index + 1), CAMERA_COLOR);
    }
  }
}

/** Draws at points of the scene, with a dark outline. What lies behind the camera is left out. */
class Pen {
  #context;
  #pixelOf;

  constructor(context, pixelOf) {
    this.#context = context;
    this.#pixelOf = pixelOf;
    Object.assign(context, { font: "bold 14px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
  }

  line(start, end, color) {
    const [from, to] = [start, end].map(this.#pixelOf);
    if (from && to) this.#stroke(new Path2D(`M${from}L${to}`), color);
  }

  dot(point, color) {
    const pixel = this.#pixelOf(point);
    if (!pixel) return;
    const ring = new Path2D();
    ring.arc(...pixel, DOT_RADIUS_PX, 0, 2 * Math.PI);
    this.#stroke(ring, color);
  }

  label(point, text, color) {
    const pixel = this.#pixelOf(point);
    if (!pixel) return;
    const above = [pixel[0], pixel[1] - 2 * DOT_RADIUS_PX];
    Object.assign(this.#context, { strokeStyle: OUTLINE_COLOR, lineWidth: 4, fillStyle: color });
    this.#context.strokeText(text, ...above);
    this.#context.fillText(text, ...above);
  }

  #stroke(path, color) {
    Object.assign(this.#context, { strokeStyle: OUTLINE_COLOR, lineWidth: 3 }).stroke(path);
    Object.assign(this.#context, { strokeStyle: color, lineWidth: 1.6 }).stroke(path);
  }
}
