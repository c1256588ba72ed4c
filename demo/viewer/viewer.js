// Keeps the canvas up to date: sorts in a worker, redraws only on change, and outlives a lost context.

import { atPhoto, axesOf } from "./camera.js";
import { Controls } from "./controls.js";
import { Renderer } from "./renderer.js";

const MAX_PIXEL_RATIO = 2; // Past this, more pixels cost time and show nothing that the photos hold.
const MAX_STEP_S = 0.25; // A stalled frame must not throw the camera across the scene.

/** The canvas is `aria-busy` until it shows the current camera with the splats in their right order. */
export class Viewer {
  #canvas;
  #gl;
  #renderer;
  #layer = "color";
  #sorter = new Worker(new URL("sort.js", import.meta.url), { type: "module" });
  #sortedFor = null;
  #sorting = false;
  #frameRequested = false;
  #lastFrameMs = 0;

  constructor(gl, scene) {
    const canvas = gl.canvas;
    this.#canvas = canvas;
    this.#gl = gl;
    this.#renderer = new Renderer(gl, scene);
    this.controls = new Controls(canvas, atPhoto(scene.photos[0]));
    this.controls.addEventListener("input", () => this.#requestFrame());
    this.controls.addEventListener("flight", () => this.#requestFrame());
    new ResizeObserver(() => this.#requestFrame()).observe(canvas);

    this.#sorter.postMessage({ means: scene.means.slice() });
    this.#sorter.onmessage = ({ data: order }) => {
      this.#sorting = false;
      this.#renderer.setOrder(order);
      this.#requestFrame();
    };
    // Browsers restore a context only if its loss is cancelled.
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      this.#renderer = new Renderer(gl, scene);
      this.#sortedFor = null;
      this.#requestFrame();
    });
  }

  /** Shows "color", "classes" or "depth". */
  showLayer(layer) {
    this.#layer = layer;
    this.#requestFrame();
  }

  /** The current picture, as a PNG data URL. */
  snapshot() {
    this.#draw(); // The browser clears the drawing buffer once it has been shown.
    return this.#canvas.toDataURL("image/png");
  }

  #requestFrame() {
    if (this.#frameRequested) return;
    this.#frameRequested = true;
    this.#lastFrameMs = performance.now();
    this.#canvas.setAttribute("aria-busy", true);
    requestAnimationFrame(() => this.#frame());
  }

  #frame() {
    this.#frameRequested = false;
    if (this.#gl.isContextLost()) return;
    this.controls.step(Math.min((performance.now() - this.#lastFrameMs) / 1000, MAX_STEP_S));
    this.#canvas.setAttribute("aria-busy", this.controls.camera !== this.#sortedFor || this.#sorting);
    if (this.controls.moving) this.#requestFrame();
    this.#sort();
    this.#draw();
  }

  /** One sort runs at a time. Until it returns, frames use the last order. */
  #sort() {
    const { camera } = this.controls;
    if (this.#sorting || camera === this.#sortedFor) return;
    this.#sorting = true;
    this.#sortedFor = camera;
    this.#sorter.postMessage({ position: camera.position, forward: axesOf(camera).forward });
  }

  #draw() {
    const canvas = this.#canvas;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(
      (side) => Math.ceil(side * ratio) || 1,
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#renderer.draw(this.controls.camera, this.#layer);
  }
}
