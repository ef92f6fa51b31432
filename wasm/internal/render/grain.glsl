// Grain is made-up detail finer than the data. It tints and tilts the surface, and never moves it.
uniform mediump sampler3D grainNoise;

// octave returns a slope and a value, from -1 to 1, of noise that repeats every 4^level metres.
vec4 octave(vec3 fromEye, int level) {
    int period = 1 << (2 * level);
    return texture(grainNoise, (vec3(eyeWhole & (period - 1)) + eyePart + fromEye) / float(period)) * 2.0 - 1.0;
}

// grain blends the three finest octaves that a pixel of some metres can show. Its slopes fade out at the sizes
// that real data describes.
vec4 grain(vec3 fromEye, float pixelMetres) {
    float level = clamp(0.5 * log2(pixelMetres * 22.0), 0.0, 11.0), blend = fract(level);
    int finest = int(level);
    vec3 shares = vec3(1.0 - blend, 1.0, blend);
    vec3 tilts = shares * clamp((6.0 - float(finest) - vec3(0.0, 1.0, 2.0)) * 0.4, 0.0, 1.0);
    return octave(fromEye, finest) * vec4(tilts.xxx, shares.x)
        + octave(fromEye, finest + 1) * vec4(tilts.yyy, shares.y)
        + octave(fromEye, finest + 2) * vec4(tilts.zzz, shares.z);
}
