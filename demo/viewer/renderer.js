// Draws a scene with the mathematics of scube's own renderer: the sky, then the splats from far to near.
// Voxels and LiDAR points are opaque boxes.

import { axesOf, intrinsicsOf, smoothstep } from "viewer/camera.js";
import { Column, createTexture, Program } from "viewer/gl.js";

// Numbered as in shaders/common.glsl. The last is not for looking at: it holds depths as numbers.
const LAYERS = ["color", "classes", "depth", "imagined", "voxels", "lidar", "distances"];

// Midground and sky streak when seen from the air, so they fade out between these heights above
// the highest photo.
const FADE_HEIGHTS_M = [4, 16];
const SURFACE_ALPHA = 0.5; // A pixel with less cover is too much sky to measure from.
const BOX_TRIANGLES = 6; // The three faces that are turned to the camera.
const LIDAR_POINT_PX = 1.6;

const toUnitColors = (colors) => colors.flat().map((byte) => byte / 255);

/** Everything that lives in one WebGL context. A restored context needs a new one. */
export class Renderer {
  #gl;
  #programs;
  #scene = null;
  #uploads = {}; // The textures of each part of the scene, by the part's name.
  #order = null;
  #orderedCount = 0;
  #blendStorage;
  #blendTarget = null;

  constructor(gl) {
    this.#gl = gl;
    this.#programs = {
      sky: new Program(gl, "screen.vert", "sky.frag"),
      splats: new Program(gl, "splat.vert", "splat.frag"),
      boxes: new Program(gl, "box.vert", "box.frag"),
      present: new Program(gl, "screen.vert", "present.frag"),
    };
    // Blending in bytes clips the sharpened colours and rounds at every layer, so it is the last resort.
    const halfFloats =
      gl.getExtension("EXT_color_buffer_float") ?? gl.getExtension("EXT_color_buffer_half_float");
    this.canReadDepth = halfFloats !== null;
    this.#blendStorage = halfFloats ? gl.RGBA16F : gl.RGBA8;
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** Sets the scene, with the splats to draw in their order. Only its new parts are uploaded. */
  setScene(scene, order) {
    const gl = this.#gl;
    for (const name of ["splats", "sky", "voxels", "lidar"]) {
      if (this.#scene && scene[name] === this.#scene[name]) continue;
      Object.values(this.#uploads[name] ?? {}).forEach((texture) => gl.deleteTexture(texture));
      this.#uploads[name] = this.#upload(name, scene[name]);
    }
    this.#scene = scene;
    this.#order.write(order);
    this.#orderedCount = order.length;
  }

  draw(camera, layer, pixelRatio) {
    if (!this.#scene) return;
    const gl = this.#gl;
    this.#blend(camera, layer, pixelRatio);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    this.#programs.present.draw(1, { blended: this.#blendTarget.texture });
  }

  /** The z-depth of the splats at a pixel, counted from the top left, or null for the sky. */
  depthAt(camera, x, y) {
    if (!this.#scene) return null;
    const gl = this.#gl;
    const pixel = [x, gl.drawingBufferHeight - 1 - y, 1, 1];
    gl.enable(gl.SCISSOR_TEST);
    gl.scissor(...pixel);
    this.#blend(camera, "distances");
    gl.disable(gl.SCISSOR_TEST);
    const sums = new Float32Array(4);
    gl.readPixels(...pixel, gl.RGBA, gl.FLOAT, sums);
    const [depthM, alpha] = sums;
    return alpha > SURFACE_ALPHA ? depthM / alpha : null;
  }

  #upload(name, part) {
    const gl = this.#gl;
    if (name === "sky") {
      const picture = part?.picture ?? new ImageData(1, 1);
      const panorama = createTexture(gl, gl.RGBA8, picture.width, picture.height, gl.LINEAR);
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, picture);
      return { panorama };
    }
    const textures = {};
    for (const [column, values] of Object.entries(part ?? {})) {
      if (ArrayBuffer.isView(values)) textures[column] = new Column(gl, values).texture;
    }
    if (name !== "splats") return textures;
    this.#order = new Column(gl, new Uint32Array(part.count));
    return { ...textures, order: this.#order.texture };
  }

  #blend(camera, layer, pixelRatio) {
    const gl = this.#gl;
    const canvasSize = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    const uniforms = this.#uniforms(camera, layer, canvasSize);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#blendTargetOfSize(...canvasSize).framebuffer);
    gl.viewport(0, 0, ...canvasSize);
    this.#programs.sky.draw(1, { ...uniforms, ...this.#uploads.sky });
    if (layer !== "voxels") {
      this.#programs.splats.draw(this.#orderedCount, { ...uniforms, ...this.#uploads.splats });
    }
    if (layer !== "voxels" && layer !== "lidar") return;
    const boxes = this.#scene[layer];
    if (!boxes) return;
    gl.clear(gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.DEPTH_TEST);
    const leastSizePx = layer === "lidar" ? LIDAR_POINT_PX * pixelRatio : 0;
    const values = { ...uniforms, ...boxes, ...this.#uploads[layer], leastSizePx };
    this.#programs.boxes.draw(BOX_TRIANGLES * boxes.count, values);
    gl.disable(gl.DEPTH_TEST);
  }

  #uniforms(camera, layer, canvasSize) {
    const scene = this.#scene;
    const { right, down, forward } = axesOf(camera);
    const highestPhotoM = Math.max(...scene.photos.map(({ position }) => position[2]));
    return {
      ...intrinsicsOf(camera, canvasSize),
      canvasSize,
      cameraToScene: [...right, ...down, ...forward],
      cameraPosition: camera.position,
      exposure: camera.exposure,
      fade: smoothstep(...FADE_HEIGHTS_M, camera.position[2] - highestPhotoM),
      layer: LAYERS.indexOf(layer),
      growth: Math.sqrt(scene.sceneSplats / scene.splats.count), // A sample of the splats covers as much as all.
      skyWhite: scene.sky?.white ?? 0,
      colorRange: scene.colorRange,
      logScaleRange: scene.logScaleRange,
      imaginedColor: toUnitColors([scene.imaginedColor]),
      classColors: toUnitColors(scene.classColors),
      depthRangeM: scene.depthRangeM,
      depthColors: toUnitColors(scene.depthColors),
      infiniteDepthColor: toUnitColors([scene.infiniteDepthColor]),
    };
  }

  #blendTargetOfSize(width, height) {
    const gl = this.#gl;
    const old = this.#blendTarget;
    if (old?.width === width && old.height === height) return old;
    if (old) [old.texture, old.depths].forEach((texture) => gl.deleteTexture(texture));
    const framebuffer = old?.framebuffer ?? gl.createFramebuffer();
    const texture = createTexture(gl, this.#blendStorage, width, height);
    const depths = createTexture(gl, gl.DEPTH_COMPONENT24, width, height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, depths, 0);
    this.#blendTarget = { width, height, framebuffer, texture, depths };
    return this.#blendTarget;
  }
}
