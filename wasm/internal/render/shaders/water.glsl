// waterLevel returns the height of the sea, or of a basin's lake, and one far below for a basin that has none.
float waterLevel(vec3 upward) {
    float level = datum;
#if defined(BASINS) && defined(SEA)
    vec2 at = degrees(vec2(atan(upward.y, upward.x), asin(upward.z)));
#define BASIN(middle, reach, own) if (all(lessThan(abs(mod(at - middle + 180.0, 360.0) - 180.0), reach))) level = own;
    BASINS
#endif
    return level;
}

#ifdef WATER
// waterLight takes the depth in metres, and the point of the surface from the eye.
vec3 waterLight(float depth, vec3 upward, vec3 fromEye, vec3 bed, vec3 direct, vec3 ambient) {
    float distance = length(fromEye), pixelMetres = distance * pixelAngle, near = ramp(60.0, 4.0, pixelMetres);
    vec3 toEye = -fromEye / distance, body = mix(WATER_DEEP, mix(WATER_DEEP, WATER_SHALLOW, 0.2), fade(depth * (1.0 / 700.0)));
    depth += 12.0 * (1.0 - near);
    body = mix(body, WATER_SHALLOW * mix(0.45, 1.0, fade(depth * (1.0 / 6.0))), fade(depth * (1.0 / 22.0)));
    body = mix(body, bed * 0.7, fade(depth * (1.0 / 0.8)));

    vec4 ripple = vec4(0.0);
#ifdef GRAIN
    // Two octaves rise through the surface, and so change without drifting.
    int octaves = floatBitsToInt(max(pixelMetres * inversesqrt(max(dot(upward, toEye), 0.02)), 0.04) * 45.0);
    vec3 at = cellsAt(fromEye + upward * (clock * 0.4), min((octaves >> 24) * 2 - 127, 21));
    ripple = mix(noise(at * 4.0), noise(at), float(octaves & 0xffffff) * (1.0 / 16777216.0));
    ripple.xyz = (ripple.xyz - upward * dot(ripple.xyz, upward)) * (0.3 + 0.7 / (pixelMetres + 1.0)) * near;
    float surf = ramp(0.55, 0.95, sin(depth * 7.0 + clock * 1.3 + ripple.w)) * ramp(1.3, 0.2, depth) + ramp(0.16, 0.02, depth);
    float foam = ramp(0.3, 0.9, surf + ripple.w * 0.6) * min(surf * 2.0, 0.75);
#else
    float foam = 0.0;
#endif
    vec3 normal = normalize(upward + ripple.xyz * 0.11), halfway = normalize(toEye + sun);
    float facing = max(dot(normal, toEye), 0.0), mirror = (0.02 + 0.7 * fifthPower(1.0 - facing)) * (1.0 - foam);
    // Waves too small to see widen the glint.
    float spread = mix(0.004, 0.022, ramp(50.0, 20000.0, distance));
    float glint = exp(2.0 * (dot(normal, halfway) - 1.0) / spread) / (4.0 * spread * (facing + 0.15));
    glint *= 0.02 + 0.98 * fifthPower(1.0 - max(dot(halfway, sun), 0.0));
    return mix(mix(body, vec3(0.7), foam) * (direct * max(dot(upward, sun), 0.0) + ambient), ambient * 1.7, mirror) + direct * glint;
}
#endif
