// Ground is what a point's colour depends on.
struct Ground {
    float height;   // above the datum
    float slope;    // rise over run
    float polar;    // the sine of the latitude, without its sign
    float bulge;    // positive on a crest, negative in a gully
    float speckle;  // fine noise
    float region;   // noise the size of a country
};

// groundColor also sets how rough the surface is, from 0 to 1.
vec3 groundColor(Ground g, out float roughness) {
#if defined(LOOK_EARTH)
    float snowLine = 5750.0 - 6100.0 * smoothstep(0.40, 1.02, g.polar) + g.region * 250.0;
    float belowSnow = snowLine - g.height + g.speckle * 130.0 + g.bulge * 500.0;
    float dry = smoothstep(0.20, 0.0, abs(g.polar - 0.40) - 0.035 + g.region * 0.13 + g.speckle * 0.012);

    vec3 forest = mix(vec3(0.030, 0.062, 0.020), vec3(0.085, 0.125, 0.035), smoothstep(-0.9, 0.9, g.speckle + g.region - g.slope));
    vec3 desert = mix(vec3(0.17, 0.16, 0.065), vec3(0.42, 0.30, 0.16), smoothstep(0.45, 1.0, dry));
    // Slopes catch rain.
    vec3 color = mix(forest, desert, smoothstep(0.0, 0.6, dry) * smoothstep(0.30, 0.03, g.slope));
    color = mix(vec3(0.135, 0.135, 0.055), color, smoothstep(1100.0, 2200.0, belowSnow));
    color = mix(vec3(0.21, 0.17, 0.125), color, smoothstep(350.0, 1200.0, belowSnow));
#ifdef SEA
    float beach = smoothstep(3.5, 1.5, g.height + g.speckle) * smoothstep(0.0, 0.002, g.slope);
    color = mix(color, vec3(0.46, 0.39, 0.26), max(beach, step(g.height, -1.0)));
#endif
    float rock = smoothstep(0.55, 0.85, g.slope + g.speckle * 0.10 + g.bulge * 0.4 - smoothstep(1200.0, 2400.0, belowSnow) * 0.3);
    color = mix(color, mix(vec3(0.105, 0.092, 0.085), vec3(0.19, 0.165, 0.14), 0.5 + 0.4 * g.speckle), rock);
    color *= 1.0 + 0.22 * g.speckle;

    float holds = 0.62 + 0.42 * smoothstep(0.0, -1400.0, belowSnow);
    float snow = smoothstep(70.0, -70.0, belowSnow) * smoothstep(0.10, -0.10, g.slope + g.speckle * 0.16 + g.bulge * 0.5 - holds);
    roughness = mix(0.45 + 0.55 * rock, 0.2, snow);
    return mix(color, vec3(0.80, 0.82, 0.86), snow);
#elif defined(LOOK_MARS)
    vec3 color = mix(vec3(0.20, 0.095, 0.05), vec3(0.42, 0.20, 0.09), smoothstep(-1.0, 1.0, g.region + g.height / 9000.0 + 0.3));
    float rock = smoothstep(0.15, 0.6, g.slope + g.speckle * 0.06);
    color = mix(color, vec3(0.17, 0.10, 0.07), rock) * (1.0 + 0.16 * g.speckle);
    roughness = 0.5 + 0.5 * rock;
    return mix(color, vec3(0.78, 0.74, 0.70), smoothstep(0.982, 0.988, g.polar + g.region * 0.006 + g.speckle * 0.002));
#else
    roughness = 0.7;
    float highland = smoothstep(-3000.0, 500.0, g.height + g.region * 700.0);
    return vec3(0.98, 0.97, 0.95) * (mix(0.11, 0.24, highland) + 0.10 * min(g.slope, 1.0)) * (1.0 + 0.16 * g.speckle);
#endif
}
