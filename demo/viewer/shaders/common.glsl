#version 300 es
// Stands in front of every shader. Cameras have OpenCV axes, and pixels count from the top left.

precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;

const int CLASS_LAYER = 1;
const int DEPTH_LAYER = 2;
const int IMAGINED_LAYER = 3;
const int VOXEL_LAYER = 4;
const int LIDAR_LAYER = 5;
const int DISTANCE_LAYER = 6;
const int COLUMN_WIDTH = 2048; // As in gl.js.
const float NEAR_PLANE_M = 0.2;
const float MIN_ALPHA = 1.0 / 255.0;

uniform mat3 cameraToScene;
uniform vec3 cameraPosition;
uniform vec3 exposure;
uniform vec2 canvasSize;
uniform vec2 focal;
uniform vec2 center;
uniform float fade; // 0 in the street, 1 from the air.
uniform int layer;
uniform vec3 classColors[32];

ivec2 texelOf(int index) {
  return ivec2(index % COLUMN_WIDTH, index / COLUMN_WIDTH);
}
