// Copies the blended picture to the canvas, which clamps it to 0 to 1.

uniform sampler2D blended;

out vec4 fragment;

void main() {
  fragment = vec4(texelFetch(blended, ivec2(gl_FragCoord.xy), 0).rgb, 1.0);
}
