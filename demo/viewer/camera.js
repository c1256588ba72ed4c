// The camera, as a value that is never changed in place. The scene is in metres with z up.
//
//   position            metres
//   yaw, pitch, roll    radians; yaw 0 faces +x, and positive angles turn left, look up and lean right
//   pivotM              how far ahead the point lies that an orbit circles
//   size, focal, center the picture that must fill the canvas, in units of its own width
//   exposure            the gains that make the scene as bright as a photo

const STREET_PIVOT_M = 12; // About where the subject of a street photo stands.
const ALONG_STREET_COS = 0.9;
const MIN_PIVOT_M = 1;
const MAX_PIVOT_M = 400;
const MAX_PITCH = Math.PI / 2 - 0.01;

const BIRDS_EYE_PITCH = -0.85;
const BIRDS_EYE_LENS = { size: [1, 0.75], focal: [0.8, 0.8], center: [0.5, 0.375] };
// Perspective enlarges the near side, so the view aims short of the middle. The distance, in lengths of
// the footprint, then fits both ends into a 16:9 canvas, clear of the buttons.
const BIRDS_EYE_AIM = 0.3;
const BIRDS_EYE_DISTANCE = 1.3;
const MIN_BIRDS_EYE_DISTANCE_M = 30; // High enough for the midground to have faded.

const MAP_DISTANCE = 1.9; // In lengths of the footprint, which then fits the height of a 16:9 canvas.
const BEHIND = { pitch: -0.4, pivotM: 7 };
const NEAR_PLANE_M = 0.2;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const advance = (point, direction, distance) => point.map((part, axis) => part + direction[axis] * distance);
const dot = (one, other) => one.reduce((sum, part, axis) => sum + part * other[axis], 0);

export const distanceBetween = (one, other) => Math.hypot(...advance(one, other, -1));

export function smoothstep(low, high, value) {
  const share = clamp((value - low) / (high - low), 0, 1);
  return share * share * (3 - 2 * share);
}

/** The camera that took a photo. */
export function atPhoto({ size, focal, center, position, exposure, axes: [right, down, forward] }) {
  const inWidths = (pixels) => pixels.map((part) => part / size[0]);
  return {
    position,
    yaw: Math.atan2(forward[1], forward[0]),
    pitch: Math.asin(clamp(forward[2], -1, 1)),
    roll: Math.atan2(-right[2], -down[2]),
    pivotM: STREET_PIVOT_M,
    size: inWidths(size),
    focal: inWidths(focal),
    center: inWidths(center),
    exposure,
  };
}

/** Which photo the viewer opens at: the first that looks along the street, or else the very first. */
export const openingPhoto = ({ photos }) =>
  Math.max(
    photos.findIndex(({ axes: [, , forward] }) => forward[0] > ALONG_STREET_COS),
    0,
  );

/** A camera that looks down on the whole scene, from behind the photos. */
export const above = (scene) => fromTheAir(scene, BIRDS_EYE_PITCH, BIRDS_EYE_AIM, BIRDS_EYE_DISTANCE);

/** A camera that looks straight down on the whole scene. */
export const overhead = (scene) => fromTheAir(scene, -MAX_PITCH, 0.5, MAP_DISTANCE);

function fromTheAir({ footprintM: [[minX, minY], [maxX, maxY]], photos }, pitch, aim, distance) {
  const [lengthM, widthM] = [maxX - minX, maxY - minY];
  const pivot = [minX + aim * lengthM, minY + widthM / 2, 0];
  const pivotM = Math.max(distance * lengthM, widthM, MIN_BIRDS_EYE_DISTANCE_M);
  const angles = { yaw: 0, pitch, roll: 0 };
  return facing(pivot, { ...angles, pivotM, ...BIRDS_EYE_LENS, exposure: photos[0].exposure });
}

/** A camera a few steps behind and above another, looking at it. */
export const behind = (camera) => facing(camera.position, { ...camera, ...BEHIND, roll: 0 });

/** Moved, without turning, so that its pivot is at a point. */
function facing(pivot, camera) {
  return { ...camera, position: advance(pivot, axesOf(camera).forward, -camera.pivotM) };
}

/** The camera's right, down and forward in the scene. */
export function axesOf({ yaw, pitch, roll }) {
  const { sin, cos } = Math;
  const levelRight = [sin(yaw), -cos(yaw), 0];
  const levelDown = [cos(yaw) * sin(pitch), sin(yaw) * sin(pitch), -cos(pitch)];
  return {
    right: levelRight.map((part, axis) => cos(roll) * part + sin(roll) * levelDown[axis]),
    down: levelDown.map((part, axis) => cos(roll) * part - sin(roll) * levelRight[axis]),
    forward: [cos(yaw) * cos(pitch), sin(yaw) * cos(pitch), sin(pitch)],
  };
}

/** Focal length and principal point in pixels, with the camera's picture scaled to cover the canvas. */
export function intrinsicsOf({ size, focal, center }, canvasSize) {
  const scale = Math.max(canvasSize[0] / size[0], canvasSize[1] / size[1]);
  return {
    focal: focal.map((part) => part * scale),
    center: center.map((part, axis) => canvasSize[axis] / 2 + (part - size[axis] / 2) * scale),
  };
}

/** Where a point of the scene lies on the canvas, or null if it is not in front of the camera. */
export function pixelOf(camera, canvasSize, point) {
  const { right, down, forward } = axesOf(camera);
  const { focal, center } = intrinsicsOf(camera, canvasSize);
  const offset = advance(point, camera.position, -1);
  const depthM = dot(offset, forward);
  if (depthM < NEAR_PLANE_M) return null;
  return [right, down].map((side, axis) => center[axis] + (focal[axis] * dot(offset, side)) / depthM);
}

/** The point of the scene at a pixel and a z-depth. */
export function pointAt(camera, canvasSize, pixel, depthM) {
  const { right, down, forward } = axesOf(camera);
  const { focal, center } = intrinsicsOf(camera, canvasSize);
  const [across, below] = pixel.map((part, axis) => (part - center[axis]) / focal[axis]);
  return advance(camera.position, advance(advance(forward, right, across), down, below), depthM);
}

/** Turned on the spot. A photo's lean wears off as the camera turns, so that the horizon stays level. */
export function turned(camera, left, up) {
  return {
    ...camera,
    yaw: camera.yaw + left,
    pitch: clamp(camera.pitch + up, -MAX_PITCH, MAX_PITCH),
    roll: camera.roll * Math.exp(-4 * Math.hypot(left, up)),
  };
}

/** Turned about the pivot. */
export function orbited(camera, left, up) {
  const pivot = advance(camera.position, axesOf(camera).forward, camera.pivotM);
  return facing(pivot, turned(camera, left, up));
}

/** Moved along the line of sight, to a multiple of its distance from the pivot. */
export function dollied(camera, factor) {
  const pivotM = clamp(camera.pivotM * factor, MIN_PIVOT_M, MAX_PIVOT_M);
  const position = advance(camera.position, axesOf(camera).forward, camera.pivotM - pivotM);
  return { ...camera, position, pivotM };
}

/** Moved as on foot: looking up or down does not change the height. */
export function walked(camera, { forwardM = 0, rightM = 0, upM = 0 }) {
  const { forward, right } = axesOf({ yaw: camera.yaw, pitch: 0, roll: 0 });
  const [x, y, z] = advance(advance(camera.position, forward, forwardM), right, rightM);
  return { ...camera, position: [x, y, z + upM] };
}

/** Part of the way from one camera to another, turning the short way round. */
export function between(start, end, share) {
  const mix = (from, to) =>
    Array.isArray(from) ? from.map((part, axis) => mix(part, to[axis])) : from + (to - from) * share;
  const turns = Math.round((end.yaw - start.yaw) / (2 * Math.PI));
  const near = { ...start, yaw: start.yaw + 2 * Math.PI * turns };
  return Object.fromEntries(Object.keys(end).map((field) => [field, mix(near[field], end[field])]));
}
