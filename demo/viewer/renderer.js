// Draws a scene with the mathematics of scube's own renderer: the sky, then the splats from far to near.

import { axesOf, intrinsicsOf, smoothstep } from "./camera.js";
import { Column, createTexture, Program } from "./gl.js";

const LAYERS = ["color", "classes", "depth", "imagined"]; // Numbered as in shaders/common.glsl.

// Midground and sky streak when seen from the air, so they fade out between these heights above
// the highest photo.
const FADE_HEIGHTS_M = [4, 16];

const toUnitColors = (colors) => colors.flat().map((byte) => byte / 255);

/** Everything that lives in one WebGL context. A restored context needs a new one. */
export class Renderer {
  #gl;
  #programs;
  #sceneUniforms;
  #highestPhotoM;
  #order;
  #orderedCount = 0;
  #blendStorage;
  #blendTarget = null;

  constructor(gl, scene) {
    this.#gl = gl;
    this.#programs = {
      sky: new Program(gl, "screen.vert", "sky.frag"),
      splats: new Program(gl, "splat.vert", "splat.frag"),
      present: new Program(gl, "screen.vert", "present.frag"),
    };
    const words = { storage: gl.R32UI, format: gl.RED_INTEGER, type: gl.UNSIGNED_INT, channels: 1 };
    const bytes = { storage: gl.RGBA8UI, format: gl.RGBA_INTEGER, type: gl.UNSIGNED_BYTE, channels: 4 };
    const vectors = { storage: gl.RGB32F, format: gl.RGB, type: gl.FLOAT, channels: 3 };
    const upload = (values, layout) => {
      const column = new Column(gl, scene.count, layout);
      column.write(values);
      return column.texture;
    };
    const panorama = createTexture(gl, gl.RGBA8, scene.sky.width, scene.sky.height, gl.LINEAR);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, scene.sky);

    this.#order = new Column(gl, scene.count, words);
    this.#sceneUniforms = {
      panorama,
      order: this.#order.texture,
      means: upload(scene.means, vectors),
      colors: upload(scene.colors, bytes),
      scales: upload(scene.scales, bytes),
      rotations: upload(scene.rotations, words),
      colorRange: scene.colorRange,
      logScaleRange: scene.logScaleRange,
      imaginedColor: toUnitColors([scene.imaginedColor]),
      classColors: toUnitColors(scene.classColors),
      depthRangeM: scene.depthRangeM,
      depthColors: toUnitColors(scene.depthColors),
      infiniteDepthColor: toUnitColors([scene.infiniteDepthColor]),
    };
    this.#highestPhotoM = Math.max(...scene.photos.map(({ position }) => position[2]));

    // Blending in bytes clips the sharpened colours and rounds at every layer, so it is the last resort.
    const halfFloats =
      gl.getExtension("EXT_color_buffer_float") ?? gl.getExtension("EXT_color_buffer_half_float");
    this.#blendStorage = halfFloats ? gl.RGBA16F : gl.RGBA8;
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** Sets which splats are drawn, and in what order. */
  setOrder(order) {
    this.#order.write(order);
    this.#orderedCount = order.length;
  }

  draw(camera, layer) {
    const gl = this.#gl;
    const canvasSize = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    const { right, down, forward } = axesOf(camera);
    const uniforms = {
      ...this.#sceneUniforms,
      ...intrinsicsOf(camera, canvasSize),
      canvasSize,
      cameraToScene: [...right, ...down, ...forward],
      cameraPosition: camera.position,
      fade: smoothstep(...FADE_HEIGHTS_M, camera.position[2] - this.#highestPhotoM),
      layer: LAYERS.indexOf(layer),
    };
    const { framebuffer, texture } = this.#blendTargetOfSize(...canvasSize);
    gl.viewport(0, 0, ...canvasSize);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    this.#programs.sky.draw(1, uniforms);
    this.#programs.splats.draw(this.#orderedCount, uniforms);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    this.#programs.present.draw(1, { blended: texture });
  }

  #blendTargetOfSize(width, height) {
    const gl = this.#gl;
    const old = this.#blendTarget;
    if (old?.width === width && old.height === height) return old;
    if (old) gl.deleteTexture(old.texture);
    const framebuffer = old?.framebuffer ?? gl.createFramebuffer();
    const texture = createTexture(gl, this.#blendStorage, width, height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    this.#blendTarget = { width, height, framebuffer, texture };
    return this.#blendTarget;
  }
}
