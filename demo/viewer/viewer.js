// Keeps the canvas up to date: sorts in a worker, redraws only on change, and outlives a lost context.

import { atPhoto, axesOf, openingPhoto, pointAt } from "viewer/camera.js";
import { Controls } from "viewer/controls.js";
import { drawOverlay } from "viewer/overlay.js";
import { Renderer } from "viewer/renderer.js";

const MAX_PIXEL_RATIO = 2; // Past this, more pixels cost time and show nothing that the photos hold.
const MAX_STEP_S = 0.25; // A stalled frame must not throw the camera across the scene.

/**
 * Fires "frame" after each picture. The canvas is `aria-busy` until it shows the whole scene from the current
 * camera, with the splats in their right order.
 */
export class Viewer extends EventTarget {
  /** What is shown: a layer of renderer.js, the photos' cameras or not, and up to two measured points. */
  settings = { layer: "color", cameras: false, measured: [] };
  #gl;
  #overlay = document.getElementById("overlay");
  #renderer;
  #sorter = new Worker(import.meta.resolve("viewer/sort.js"));
  #sortedFor = {};
  #sorting = false;
  #frameRequested = false;
  #lastFrameMs = 0;

  constructor(gl, scene) {
    super();
    this.scene = scene;
    this.canvas = gl.canvas;
    this.#gl = gl;
    this.#renderer = new Renderer(gl);
    this.controls = new Controls(this.canvas, atPhoto(scene.photos[openingPhoto(scene)]));
    this.controls.addEventListener("input", () => this.#requestFrame());
    this.controls.addEventListener("flight", () => this.#requestFrame());
    new ResizeObserver(() => this.#requestFrame()).observe(this.canvas);

    this.#sorter.onmessage = ({ data: order }) => {
      this.#sorting = false;
      this.#renderer.setScene(this.#sortedFor.scene, order);
      this.#requestFrame();
    };
    // Browsers restore a context only if its loss is cancelled.
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => {
      this.#renderer = new Renderer(gl);
      this.#sortedFor.camera = null;
      this.#requestFrame();
    });
  }

  get canMeasure() {
    return this.#renderer.canReadDepth;
  }

  /** The canvas's size in CSS pixels. */
  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** Takes more of the scene, or another from the same photos. The old one stays until the new one is sorted. */
  show(scene) {
    this.scene = scene;
    this.#requestFrame();
  }

  change(settings) {
    this.settings = { ...this.settings, ...settings };
    this.#requestFrame();
  }

  /** The point of the scene at a CSS pixel, or null for the sky. */
  pick(pixel) {
    const { camera } = this.controls;
    const ratio = this.canvas.width / this.size[0];
    const depthM = this.#renderer.depthAt(camera, ...pixel.map((part) => Math.floor(part * ratio)));
    return depthM && pointAt(camera, this.size, pixel, depthM);
  }

  /** The current picture with its cameras and measurement, as a PNG data URL. */
  snapshot() {
    this.#draw(); // The browser clears the drawing buffer once it has been shown.
    const { width, height } = this.canvas;
    const picture = Object.assign(document.createElement("canvas"), { width, height });
    for (const layer of [this.canvas, this.#overlay]) {
      if (!layer.hidden) picture.getContext("2d").drawImage(layer, 0, 0);
    }
    return picture.toDataURL("image/png");
  }

  #requestFrame() {
    if (this.#frameRequested) return;
    this.#frameRequested = true;
    this.#lastFrameMs = performance.now();
    this.canvas.setAttribute("aria-busy", true);
    requestAnimationFrame(() => this.#frame());
  }

  #frame() {
    this.#frameRequested = false;
    if (this.#gl.isContextLost()) return;
    this.controls.step(Math.min((performance.now() - this.#lastFrameMs) / 1000, MAX_STEP_S));
    this.#sort();
    this.canvas.setAttribute("aria-busy", this.#sorting || this.scene.progress < 1);
    if (this.controls.moving) this.#requestFrame();
    this.#draw();
    this.dispatchEvent(new Event("frame"));
  }

  /** One sort runs at a time. Until it returns, frames use the last order. */
  #sort() {
    const { scene } = this;
    const { camera } = this.controls;
    const last = this.#sortedFor;
    if (this.#sorting || (camera === last.camera && scene === last.scene)) return;
    this.#sorting = true;
    this.#sortedFor = { camera, scene };
    const means = scene.splats === last.scene?.splats ? null : scene.splats.means.slice();
    const message = { means, position: camera.position, forward: axesOf(camera).forward };
    this.#sorter.postMessage(message, means ? [means.buffer] : []);
  }

  #draw() {
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const [width, height] = this.size.map((side) => Math.ceil(side * ratio) || 1);
    const { canvas } = this;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#renderer.draw(this.controls.camera, this.settings.layer, ratio);
    drawOverlay(this.#overlay, ratio, this);
  }
}
