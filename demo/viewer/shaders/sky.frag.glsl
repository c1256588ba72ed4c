// What lies behind the splats: the panorama, fading to a calm backdrop as the camera rises.

const float PI = 3.14159265;
const int SKY_LABEL = 0;
const vec3 BACKDROP = vec3(0.11, 0.13, 0.16);

uniform sampler2D panorama;
uniform float skyWhite; // The brightness of a white texel, or 0 until the panorama has come.
uniform vec3 infiniteDepthColor;

out vec4 fragment;

vec3 skyColor() {
  if (skyWhite == 0.0) return BACKDROP;
  vec2 pixel = vec2(gl_FragCoord.x, canvasSize.y - gl_FragCoord.y);
  vec3 ray = cameraToScene * vec3((pixel - center) / focal, 1.0);
  vec2 angles = vec2(atan(ray.y, ray.x), atan(ray.z, length(ray.xy)));
  return skyWhite * texture(panorama, 0.5 - angles / vec2(2.0 * PI, PI)).rgb;
}

vec3 background() {
  if (layer == CLASS_LAYER) return mix(classColors[SKY_LABEL], BACKDROP, fade);
  if (layer == DEPTH_LAYER) return mix(infiniteDepthColor, BACKDROP, fade);
  if (layer == VOXEL_LAYER || layer == LIDAR_LAYER) return BACKDROP;
  if (layer == DISTANCE_LAYER) return vec3(0.0);
  return exposure * mix(skyColor(), BACKDROP, fade);
}

void main() {
  fragment = vec4(background(), 1.0);
}
