// Turns the mouse, fingers and keys into camera moves.

import { between, dollied, intrinsicsOf, orbited, smoothstep, turned, walked } from "viewer/camera.js";

const FLIGHT_S = 0.9;
const ORBIT_RAD_PER_PX = 0.005;
const ZOOM_PER_WHEEL_PX = 0.001;
const WALK_M_PER_ZOOM = 10; // A notch of the wheel is about a metre, and so is a 10% pinch.
const WALK_M_PER_S = 5;
const WALK_HEIGHT_M = 5; // Above this, speed grows with height, so that the ground passes at the same rate.
const RUN_FACTOR = 3;
const TURN_RAD_PER_S = 1.2;

// Keys by position, so that they lie together on every keyboard layout.
const KEYS = {
  forward: ["KeyW", "ArrowUp"],
  back: ["KeyS", "ArrowDown"],
  left: ["KeyA"],
  right: ["KeyD"],
  up: ["KeyE"],
  down: ["KeyQ"],
  turnLeft: ["ArrowLeft"],
  turnRight: ["ArrowRight"],
};

/** Owns the camera. Fires "input" when the user moves it, and "flight" when it sets off for a place. */
export class Controls extends EventTarget {
  /** "walk" or "orbit": what dragging and zooming do. */
  mode = "walk";
  #canvas;
  #flight = null;
  #pointers = new Map();
  #keys = new Set();
  #running = false;

  constructor(canvas, camera) {
    super();
    this.camera = camera;
    this.#canvas = canvas;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    });
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    canvas.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
    window.addEventListener("keydown", (event) => this.#press(event));
    window.addEventListener("keyup", (event) => {
      this.#running = event.shiftKey;
      this.#keys.delete(event.code);
    });
    window.addEventListener("blur", () => this.#keys.clear());
  }

  /** Whether the camera moves on without further events. */
  get moving() {
    return this.#flight !== null || this.#keys.size > 0;
  }

  flyTo(end) {
    const instant = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.#flight = { start: this.camera, end, elapsedS: instant ? FLIGHT_S : 0 };
    this.dispatchEvent(new Event("flight"));
  }

  /** Lets time pass for a flight or for held keys. */
  step(seconds) {
    if (this.#flight) this.#fly(seconds);
    else if (this.#keys.size > 0) this.#walk(seconds);
  }

  #fly(seconds) {
    const flight = this.#flight;
    flight.elapsedS += seconds;
    this.camera = between(flight.start, flight.end, smoothstep(0, FLIGHT_S, flight.elapsedS));
    if (flight.elapsedS >= FLIGHT_S) this.#flight = null;
  }

  #walk(seconds) {
    const held = (action) => Number(KEYS[action].some((code) => this.#keys.has(code)));
    const pace = (this.#running ? RUN_FACTOR : 1) * Math.max(1, this.camera.position[2] / WALK_HEIGHT_M);
    const strideM = WALK_M_PER_S * pace * seconds;
    const left = (held("turnLeft") - held("turnRight")) * TURN_RAD_PER_S * seconds;
    this.camera = walked(turned(this.camera, left, 0), {
      forwardM: (held("forward") - held("back")) * strideM,
      rightM: (held("right") - held("left")) * strideM,
      upM: (held("up") - held("down")) * strideM,
    });
  }

  #press(event) {
    this.#running = event.shiftKey;
    const shortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (shortcut || !Object.values(KEYS).flat().includes(event.code)) return;
    event.preventDefault();
    this.#keys.add(event.code);
    this.#takeOver();
  }

  #scroll(event) {
    if (!document.hasFocus()) return; // Until it is clicked, the viewer lets the page scroll past it.
    event.preventDefault();
    this.#zoom(-event.deltaY * ZOOM_PER_WHEEL_PX);
    this.#takeOver();
  }

  #drag(event) {
    const previous = this.#pointers.get(event.pointerId);
    if (!previous) return;
    this.#pointers.set(event.pointerId, event);
    const [rightPx, downPx] = [event.clientX - previous.clientX, event.clientY - previous.clientY];
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      const gapPx = (finger) =>
        1 + Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY);
      this.#zoom(Math.log(gapPx(event) / gapPx(previous)));
      this.#slide(rightPx / 2, downPx / 2);
    } else if (event.shiftKey || event.buttons > 1) {
      this.#slide(rightPx, downPx);
    } else if (this.mode === "orbit") {
      this.camera = orbited(this.camera, -rightPx * ORBIT_RAD_PER_PX, -downPx * ORBIT_RAD_PER_PX);
    } else {
      this.camera = turned(this.camera, rightPx / this.#focalPx, downPx / this.#focalPx);
    }
    this.#takeOver();
  }

  /** Drags the scene along with the pointer: over the ground in an orbit, and up and down on foot. */
  #slide(rightPx, downPx) {
    const metresPerPx = this.camera.pivotM / this.#focalPx;
    const along = this.mode === "orbit" ? "forwardM" : "upM";
    this.camera = walked(this.camera, { rightM: -rightPx * metresPerPx, [along]: downPx * metresPerPx });
  }

  /** `amount` is the logarithm of the magnification. */
  #zoom(amount) {
    this.camera =
      this.mode === "orbit"
        ? dollied(this.camera, Math.exp(-amount))
        : walked(this.camera, { forwardM: amount * WALK_M_PER_ZOOM });
  }

  #takeOver() {
    this.#flight = null;
    this.dispatchEvent(new Event("input"));
  }

  get #focalPx() {
    return intrinsicsOf(this.camera, [this.#canvas.clientWidth, this.#canvas.clientHeight]).focal[0];
  }
}
