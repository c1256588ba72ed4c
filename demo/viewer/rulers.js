// The two ways to tell a length: a measurement between two clicks, and a scale bar from above.

import { distanceBetween, intrinsicsOf } from "viewer/camera.js";
import { formatMetres } from "viewer/overlay.js";

const CLICK_PX = 6; // A pointer that moves farther is dragging.
const SCALE_BAR_PX = 120; // At most.
const ROUND_LENGTHS = [5, 2, 1];
// From lower or flatter than this, the scale changes too much across the picture to have one bar.
const ABOVE_HEIGHT_M = 8;
const ABOVE_PITCH = -0.6;

/** While the button is pressed, clicks on the scene set the two ends, and `output` tells what to do next. */
export function connectMeasure(viewer, button, output) {
  let pressedAt = null;
  const measuring = () => button.getAttribute("aria-pressed") === "true";
  const setEnds = (measured) => {
    viewer.change({ measured });
    const prompts = ["Choose two points to measure between", "Now choose the second point"];
    output.textContent = prompts[measured.length] ?? `About ${formatMetres(distanceBetween(...measured))}`;
  };

  button.hidden = !viewer.canMeasure;
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", !measuring());
    output.hidden = !measuring();
    setEnds([]);
  });
  viewer.canvas.addEventListener("pointerdown", (event) => (pressedAt = [event.offsetX, event.offsetY]));
  viewer.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    const pixel = [offsetX, offsetY];
    if (!measuring() || distanceBetween(pixel, pressedAt) > CLICK_PX) return;
    const point = viewer.pick(pixel);
    const { measured } = viewer.settings;
    if (point) setEnds(measured.length === 1 ? [...measured, point] : [point]);
    else output.textContent = "Nothing is there. Choose a point on a surface";
  });
}

/** The bar is true across the ground in the middle of the picture, and everywhere when looking straight down. */
export function connectScaleBar(viewer, bar) {
  viewer.addEventListener("frame", () => {
    const { camera } = viewer.controls;
    bar.hidden = camera.position[2] < ABOVE_HEIGHT_M || camera.pitch > ABOVE_PITCH;
    if (bar.hidden) return;
    const groundM = camera.position[2] / Math.sin(-camera.pitch);
    const pxPerM = intrinsicsOf(camera, viewer.size).focal[0] / groundM;
    const decade = 10 ** Math.floor(Math.log10(SCALE_BAR_PX / pxPerM));
    const lengthM = decade * (ROUND_LENGTHS.find((round) => round * decade * pxPerM <= SCALE_BAR_PX) ?? 1);
    bar.textContent = `${Number(lengthM.toPrecision(1))} m`;
    bar.style.width = `${lengthM * pxPerM}px`;
  });
}
