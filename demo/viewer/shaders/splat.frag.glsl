// A Gaussian's premultiplied colour at one pixel.

flat in vec4 colorAndOpacity;
in vec2 offsetInSigmas;

out vec4 fragment;

void main() {
  float alpha = colorAndOpacity.a * exp(-0.5 * dot(offsetInSigmas, offsetInSigmas));
  if (alpha < MIN_ALPHA) discard;
  fragment = vec4(colorAndOpacity.rgb, 1.0) * alpha;
}
