#version 300 es
// Stands in front of every shader. Cameras have OpenCV axes, and pixels count from the top left.

precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;

const int CLASS_LAYER = 1;
const int DEPTH_LAYER = 2;
const int IMAGINED_LAYER = 3;
const float MIN_ALPHA = 1.0 / 255.0;

uniform mat3 cameraToScene;
uniform vec2 canvasSize;
uniform vec2 focal;
uniform vec2 center;
uniform float fade; // 0 in the street, 1 from the air.
uniform int layer;
uniform vec3 classColors[32];
