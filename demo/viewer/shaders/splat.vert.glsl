// Projects a Gaussian as gsplat's classic mode does, and covers its ellipse with one triangle.
// Most splats are a few pixels wide, so vertices cost more than the corners that a quad would save.

// The constants of scube/render/conventions.py.
const float NEAR_PLANE_SIGMAS = 2.0;
const float DILATION_PX2 = 0.3;
const float VIEW_MARGIN = 0.15;

// As in scube/render/view.py.
const float AERIAL_LENGTH = 2.0;
const float AERIAL_WALL_LENGTH = 6.0;
const uint LAST_GROUND_LABEL = 3u;
const uint BUILDING_LABEL = 4u;
const uint MIDGROUND_FLAG = 0x80u;
const uint IMAGINED_FLAG = 0x40u;
const float IMAGINED_TINT = 0.6;
const float BEHIND_LIDAR = 0.22; // The scene stays faintly in view, to tell what the points lie on.
const int DEPTH_STOPS = 5;
const vec2 AROUND_UNIT_CIRCLE[3] = vec2[](vec2(0.0, 2.0), vec2(-1.7320508, -1.0), vec2(1.7320508, -1.0));

uniform usampler2D order;
uniform sampler2D means;
uniform usampler2D colors;    // The square roots of red, green and blue, then opacity.
uniform usampler2D scales;    // Three logarithms, then the label with its two flags.
uniform usampler2D rotations;
uniform float growth;
uniform vec2 colorRange;
uniform vec2 logScaleRange;
uniform vec3 imaginedColor;
uniform vec2 depthRangeM;
uniform vec3 depthColors[DEPTH_STOPS];

flat out vec4 colorAndOpacity;
out vec2 offsetInSigmas;

// The top two bits name the largest part of wxyz, and the three that follow it are given as ratios to it.
mat3 rotationOf(uint word) {
  vec4 rolled = normalize(vec4(1.0, vec3((uvec3(word) >> uvec3(0, 10, 20)) & 1023u) / 511.5 - 1.0));
  uint largest = word >> 30;
  vec4 q = largest == 0u ? rolled : largest == 1u ? rolled.wxyz : largest == 2u ? rolled.zwxy : rolled.yzwx;
  float w = q[0], x = q[1], y = q[2], z = q[3];
  return mat3(1.0) + 2.0 * mat3(
    -y * y - z * z, x * y + w * z, x * z - w * y,
    x * y - w * z, -x * x - z * z, y * z + w * x,
    x * z + w * y, y * z - w * x, -x * x - y * y);
}

vec3 depthColor(float depthM) {
  float share = clamp(log(depthM / depthRangeM.x) / log(depthRangeM.y / depthRangeM.x), 0.0, 1.0);
  float stop = share * float(DEPTH_STOPS - 1);
  return mix(depthColors[int(stop)], depthColors[int(ceil(stop))], fract(stop));
}

// The Cholesky factor of the covariance in pixels: it takes the unit circle to the one-sigma ellipse.
mat2 ellipseOf(vec3 mean, mat3 rotation, vec3 scale) {
  vec2 margin = VIEW_MARGIN * canvasSize;
  vec2 slope = clamp(mean.xy / mean.z, (-center - margin) / focal, (canvasSize - center + margin) / focal);
  // The rows of Jacobian x rotation x scale.
  vec3 u = focal.x / mean.z * (vec3(1.0, 0.0, -slope.x) * rotation) * scale;
  vec3 v = focal.y / mean.z * (vec3(0.0, 1.0, -slope.y) * rotation) * scale;
  float width = sqrt(dot(u, u) + DILATION_PX2);
  float shear = dot(u, v) / width;
  return mat2(width, shear, 0.0, sqrt(max(dot(v, v) - shear * shear, 0.0) + DILATION_PX2));
}

void main() {
  ivec2 splat = texelOf(int(texelFetch(order, texelOf(gl_VertexID / 3), 0).r));
  vec3 mean = (texelFetch(means, splat, 0).xyz - cameraPosition) * cameraToScene;
  uvec4 color = texelFetch(colors, splat, 0);
  uvec4 scaleAndKind = texelFetch(scales, splat, 0);
  vec3 scale = growth * exp(mix(logScaleRange.xxx, logScaleRange.yyy, vec3(scaleAndKind.xyz) / 255.0));
  uint kind = scaleAndKind.w;
  if ((kind & IMAGINED_FLAG) == 0u && kind % IMAGINED_FLAG > LAST_GROUND_LABEL) {
    float middle = max(min(scale.x, scale.y), min(max(scale.x, scale.y), scale.z));
    float longest = kind % IMAGINED_FLAG == BUILDING_LABEL ? AERIAL_WALL_LENGTH : AERIAL_LENGTH;
    scale = mix(scale, min(scale, longest * middle), fade);
  }
  float opacity = float(color.a) / 255.0 * (kind >= MIDGROUND_FLAG ? 1.0 - fade : 1.0);
  float nearPlane = max(NEAR_PLANE_M, NEAR_PLANE_SIGMAS * max(scale.x, max(scale.y, scale.z)));
  if (mean.z <= nearPlane || opacity <= MIN_ALPHA) {
    gl_Position = vec4(0.0, 0.0, 2.0, 1.0); // Clipped away.
    return;
  }

  mat3 rotation = transpose(cameraToScene) * rotationOf(texelFetch(rotations, splat, 0).r);
  mat2 ellipse = ellipseOf(mean, rotation, scale);
  offsetInSigmas = AROUND_UNIT_CIRCLE[gl_VertexID % 3] * sqrt(2.0 * log(opacity / MIN_ALPHA));
  vec2 pixel = center + focal * mean.xy / mean.z + ellipse * offsetInSigmas;
  gl_Position = vec4((2.0 * pixel / canvasSize - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);

  vec3 roots = vec3(color.rgb) / 255.0;
  colorAndOpacity = vec4(exposure * mix(colorRange.xxx, colorRange.yyy, roots * roots), opacity);
  if (layer == LIDAR_LAYER) colorAndOpacity.rgb = BEHIND_LIDAR * min(colorAndOpacity.rgb, 1.0);
  if (layer == DISTANCE_LAYER) colorAndOpacity.rgb = vec3(mean.z, 1.0, 0.0);
  if (layer == CLASS_LAYER) colorAndOpacity.rgb = classColors[kind % IMAGINED_FLAG];
  if (layer == DEPTH_LAYER) colorAndOpacity.rgb = depthColor(mean.z);
  if (layer == IMAGINED_LAYER && (kind & IMAGINED_FLAG) != 0u) {
    colorAndOpacity.rgb = mix(colorAndOpacity.rgb, imaginedColor, IMAGINED_TINT);
  }
}
