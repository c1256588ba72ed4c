// A voxel or a LiDAR point, as the three faces of a cube that are turned to the camera.

const float FAR_PLANE_M = 2000.0;
const vec2 SQUARE[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
const vec3 LIGHT_BY_AXIS = vec3(0.82, 0.66, 1.0);

uniform usampler2D places; // The centre and the edge, in steps from the origin.
uniform usampler2D colors;
uniform vec3 originM;
uniform float stepM;
uniform float leastSizePx;

flat out vec3 color;

void main() {
  ivec2 box = texelOf(gl_VertexID / 18);
  int axis = gl_VertexID / 6 % 3;
  vec4 place = stepM * vec4(texelFetch(places, box, 0));
  vec3 offset = originM + place.xyz - cameraPosition;
  float size = max(place.w, leastSizePx * dot(offset, cameraToScene[2]) / focal.x);

  vec3 corner = vec3(offset[axis] > 0.0 ? -1.0 : 1.0, SQUARE[gl_VertexID % 6]);
  corner = axis == 0 ? corner : axis == 1 ? corner.zxy : corner.yzx;
  vec3 point = (offset + 0.5 * size * corner) * cameraToScene;
  vec2 across = (2.0 * (center * point.z + focal * point.xy) / canvasSize - point.z) * vec2(1.0, -1.0);
  float depth = mix(-NEAR_PLANE_M, FAR_PLANE_M, (point.z - NEAR_PLANE_M) / (FAR_PLANE_M - NEAR_PLANE_M));
  gl_Position = vec4(across, depth, point.z);
  color = vec3(texelFetch(colors, box, 0).rgb) / 255.0 * (layer == VOXEL_LAYER ? LIGHT_BY_AXIS[axis] : 1.0);
}
