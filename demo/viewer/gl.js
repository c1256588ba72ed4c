// The WebGL2 plumbing: programs that take their uniforms by name, and textures.

// The widest texture that every WebGL2 device must take.
const COLUMN_WIDTH = 2048;

const SHADERS = "common screen.vert sky.frag splat.vert splat.frag box.vert box.frag present.frag".split(" ");

async function fetchShader(name) {
  const response = await fetch(import.meta.resolve(`viewer/shaders/${name}.glsl`));
  return [name, await response.text()];
}

const sources = Object.fromEntries(await Promise.all(SHADERS.map(fetchShader)));

export class Program {
  #gl;
  #program;
  #uniforms;

  /** Links two shaders of `shaders/`, each with `common.glsl` put in front. */
  constructor(gl, vertexName, fragmentName) {
    const program = gl.createProgram();
    const shaders = [
      [gl.VERTEX_SHADER, vertexName],
      [gl.FRAGMENT_SHADER, fragmentName],
    ].map(([type, name]) => {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, sources.common + sources[name]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return shader;
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      const log =
        shaders.map((shader) => gl.getShaderInfoLog(shader)).join("") + gl.getProgramInfoLog(program);
      throw new Error(`This device cannot run the viewer's shaders: ${log}`);
    }
    this.#gl = gl;
    this.#program = program;
    this.#uniforms = Array.from(
      { length: gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) },
      (_, index) => {
        const { name, type } = gl.getActiveUniform(program, index);
        return { name: name.replace("[0]", ""), type, location: gl.getUniformLocation(program, name) };
      },
    );
  }

  /** Draws triangles that the vertex shader makes from `gl_VertexID`. Unused `values` are ignored. */
  draw(triangles, values) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    let unit = 0;
    for (const { name, type, location } of this.#uniforms) {
      const value = values[name];
      if (value instanceof WebGLTexture) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(gl.TEXTURE_2D, value);
        gl.uniform1i(location, unit++);
      } else if (type === gl.INT) gl.uniform1i(location, value);
      else if (type === gl.FLOAT) gl.uniform1f(location, value);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(location, value);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(location, value);
      else gl.uniformMatrix3fv(location, false, value);
    }
    gl.drawArrays(gl.TRIANGLES, 0, 3 * triangles);
  }
}

/** A new texture, left bound. */
export function createTexture(gl, storage, width, height, filter = gl.NEAREST) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, 1, storage, width, height);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
  return texture;
}

/** A texture with one texel for each splat or box, wrapped into rows. The type of its values sets its layout. */
export class Column {
  #gl;
  #layout;

  constructor(gl, values) {
    const [storage, format, type, channels] = {
      Float32Array: [gl.RGB32F, gl.RGB, gl.FLOAT, 3],
      Uint32Array: [gl.R32UI, gl.RED_INTEGER, gl.UNSIGNED_INT, 1],
      Uint16Array: [gl.RGBA16UI, gl.RGBA_INTEGER, gl.UNSIGNED_SHORT, 4],
      Uint8Array: [gl.RGBA8UI, gl.RGBA_INTEGER, gl.UNSIGNED_BYTE, 4],
    }[values.constructor.name];
    this.#gl = gl;
    this.#layout = { format, type, channels };
    const rows = Math.floor(values.length / channels / COLUMN_WIDTH) + 1;
    this.texture = createTexture(gl, storage, COLUMN_WIDTH, rows);
    this.write(values);
  }

  /** Fills the column from its start: the whole rows, then what is left. */
  write(values) {
    const gl = this.#gl;
    const { format, type, channels } = this.#layout;
    const count = values.length / channels;
    const [rows, rest] = [Math.floor(count / COLUMN_WIDTH), count % COLUMN_WIDTH];
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, COLUMN_WIDTH, rows, format, type, values);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, rows, rest, 1, format, type, values, (count - rest) * channels);
  }
}
