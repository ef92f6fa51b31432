// No shader has a flat varying. WebGL takes those from a triangle's last vertex, and Metal and Direct3D from its first,
// so browsers there rewrite the indices of every draw, or add a geometry shader.
// Each sampler states its precision, since the default is low and phones honour it.
precision highp float;
precision highp int;

// With antialiasing, a pixel's centre can lie outside its triangle, and its texel in another chunk's. A varying that is
// INSIDE is taken within the triangle. Overlays do without, since it would spoil their derivatives.
#ifdef OVERLAYS
#define INSIDE
#else
#define INSIDE centroid
#endif

const float PI = 3.14159265;

// Lengths are metres, and vectors are in the planet's axes.
layout(std140) uniform Frame {
    // The eye is split into whole metres and the rest, since a float resolves only 0.5 m on Earth.
    ivec3 eyeWhole;
    vec3 eyePart;
    float altitude;
    // right and up are scaled by the tangents of half the field of view.
    vec3 right;
    float radius;
    vec3 up;
    // sea is far below all ground when there is none to draw.
    float sea;
    vec3 forward;
    // datum is the height that climate and air are measured from: sea level, or zero.
    float datum;
    vec3 vertical;
    // pixelAngle is in radians.
    float pixelAngle;
    vec3 sun;
    float exposure;

    int overlays;
    // radius is the planet's own divided by exaggeration.
    float exaggeration;
    // See survey.Scales.
    float contourStep, graticuleStep, rampLow, rampHigh, differenceReach;
    // fullPixelAngle is pixelAngle as it is while the resolution is not lowered.
    float fullPixelAngle;
    // imageLayers counts those that show.
    int imageLayers;
    // cssPixel is the side of one, in those that are drawn.
    float cssPixel;
    // clock counts the seconds in which clouds and water have moved.
    float clock;
    // plantReach is the distance from which trees thin out, or zero.
    float plantReach;
    // The plants' shadows fall within shadowReach of a point, from the eye.
    vec3 shadowMiddle;
    float shadowReach;
    // The nearer and the further depth slice each have a line over the whole depth range. They meet at depthSplit.
    vec4 depthLines;
    float depthSplit;
    // See lod.Drape.Textures.
    ivec4 textureSlots[3];
};

// depthInAnySlice returns gl_Position.z for the metres ahead, while the depth range is whole.
float depthInAnySlice(float ahead) {
    vec2 line = ahead < depthSplit ? depthLines.xy : depthLines.zw;
    return line.x * ahead + line.y;
}

uint scramble(uvec3 bits) {
    uint hash = (bits.x * 0x9e3779b1u) ^ (bits.y * 0x85ebca77u) ^ (bits.z * 0xc2b2ae3du);
    hash = (hash ^ (hash >> 15)) * 0x2c1b3c6du;
    hash = (hash ^ (hash >> 13)) * 0x297a2d39u;
    return hash ^ (hash >> 16);
}

vec4 unpackBytes(uint word) { return vec4((uvec4(word) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0; }

// ramp is smoothstep for edges in either order; GLSL leaves falling ones undefined. As a function, its many calls would
// add a fifth to the time that SwiftShader takes to compile.
#define ramp(from, to, value) smoothstep(0.0, 1.0, ((value) - (from)) * (1.0 / ((to) - (from))))

// fade falls from 1 much as exp(-x) does, and costs far less.
float fade(float x) {
    float root = 1.0 / (1.0 + 0.25 * x);
    root *= root;
    return root * root;
}

float fifthPower(float x) {
    float square = x * x;
    return square * square * x;
}

vec3 toDisplay(vec3 light) {
    light *= exposure;
    // A film-like curve: a toe for contrast, then a shoulder for snow and sun.
    light *= light / (light + 0.015);
    return sqrt(light * inversesqrt(1.0 + light * light));
}

// dither hides the bands of an 8-bit screen.
float dither(vec2 pixel) {
    return (fract(dot(pixel, vec2(0.7548777, 0.5698403))) - 0.5) / 255.0;
}
