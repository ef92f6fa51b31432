// Small and hidden triangles make a pixel cost several times its own shading, so all that changes slowly is left to the vertices.
uniform mediump sampler2D colorMap;

in vec3 fromEye;
INSIDE in vec4 ownTexel;
INSIDE in vec3 parentTexel;
in vec3 directLight;
in vec3 airLight;
in vec3 ambient;
in vec4 slowShares;
in vec4 toHorizons;
#ifdef DRAPE
in vec3 inDrape;
in vec3 inChunk;
#endif

out vec4 pixel;

// strataAt returns beds of rock from -1 to 1, as thin as a pixel of some metres can show.
float strataAt(float height, float footprint) {
    const vec3 BEDS = vec3(0.06, 0.33, 1.9);
    vec3 phase = height * BEDS;
    return dot(sin(phase + 1.7 * sin(phase * 0.37) + sin(phase * 1.9)), clamp(1.1 - 1.0 * footprint * BEDS, 0.0, 1.0)) * 0.6;
}

void main() {
    vec4 shape = textureLod(relief, ownTexel.xyz, 0.0);
    vec4 skyline = textureLod(skylines, ownTexel.xyz, 0.0);
    float horizon = horizonAt(ownTexel.xyz, toHorizons);
    if (ownTexel.w < 1.0) {
        shape = mix(textureLod(relief, parentTexel, 0.0), shape, ownTexel.w);
        skyline = mix(textureLod(skylines, parentTexel, 0.0), skyline, ownTexel.w);
        horizon = mix(horizonAt(parentTexel, toHorizons), horizon, ownTexel.w);
    }
    float distance = length(fromEye), height = heightOf(shape, skyline), pixelMetres = distance * pixelAngle;
    vec3 upward = normalize(vertical * (radius + altitude) + fromEye);
    float sunHeight = dot(upward, sun), steepness = dot(shape.xyz, shape.xyz);
    float facing = -dot(upward + shape.xyz, fromEye) * inversesqrt(1.0 + steepness) / distance;
    float footprint = max(pixelMetres * inversesqrt(max(facing, 0.08)), 0.006);

    vec4 fine = vec4(0.0);
    float sharp = clamp(1.3 - pixelMetres * (1.0 / 250.0), 0.0, 1.0), patches = patchesAt(fromEye) * sharp;
#ifdef GRAIN
    fine = grain(fromEye, footprint);
    // Its slopes fade out at the sizes that real data describes.
    fine.xyz = (fine.xyz - upward * dot(fine.xyz, upward)) * (12.0 / (footprint + 12.0));
    fine.w *= clamp(1.12 - pixelMetres * (1.0 / 500.0), 0.25, 1.0);
#endif
    float region = slowShares.x, steepen = slowShares.y;
    if (pixelMetres > radius * 1e-4) { // vertices are then too far apart
        region = regionAt(upward);
    }
    region += fine.w * 0.05;
    Draped draped = NO_DRAPE;
    Ink inked = NO_INK;
#ifdef DRAPE
    draped = findCell(Draped(int(inDrape.z + 0.5), clamp(inDrape.xy, 0.0, 1.0), dFdx(inChunk.xy) * inChunk.z, dFdy(inChunk.xy) * inChunk.z));
#endif
#ifdef FEATURES
    inked = ink(draped.cell, fromEye, dFdx(fromEye), dFdy(fromEye));
#endif
    float crest = skyline.z * 2.0 - 1.004, slope = sqrt(steepness), far = ramp(0.15 * plantReach, 1.2 * plantReach + 0.01, distance);
    Surface s = surfaceOf(Ground(height, degrees(atan(slope / exaggeration)), abs(upward.z), crest, fine.w, patches, region, sharp,
        ramp(60.0, 4.0, pixelMetres), far, fromEye, upward + shape.xyz, inked, draped));
    float beds = strataAt(height + patches * 22.0 + fine.w * footprint * 0.8, footprint) * s.strata, roughness = s.roughness;
    vec3 color = s.color * (1.0 + beds * vec3(0.5, 0.44, 0.36));
#ifdef COLOR_MAP
    vec2 onMap = vec2(atan(upward.y, upward.x) / (2.0 * PI) + 0.5, acos(clamp(upward.z, -1.0, 1.0)) / PI);
    float mapLevel = log2(pixelMetres * float(textureSize(colorMap, 0).x) / (2.0 * PI * radius));
    vec3 painted = textureLod(colorMap, onMap, mapLevel).rgb;
    color = painted * painted;
#endif
    color = withInk(color, inked) * (1.0 + (0.06 + 0.2 * roughness * (0.35 + 0.65 * ramp(6.0, 0.5, pixelMetres))) * fine.w);
#ifdef IMAGES
    // An image has its own detail, and the grain only takes over below that.
    Paint image = paint(draped);
    color = color * (1.0 - image.cover) + image.color * (1.0 + 0.2 * fine.w * image.blurred);
    roughness = roughness * (1.0 - image.cover) + 0.7 * image.blurred;
    steepen = mix(steepen, 1.0, 0.5 * image.cover);
#endif

    // The tilt is level, so the normal's cosine with the vertical is the reciprocal of its length.
    vec3 tilt = shape.xyz * (steepen / (1.0 + (steepen - 1.0) * slope) + 0.35 * beds) + fine.xyz * (roughness * 0.30);
    float upright = inversesqrt(1.0 + dot(tilt, tilt)), toSun = max(sunHeight + dot(tilt, sun), 0.0) * upright;
    float pastRidges = sunShare(horizon, sunHeight), sunlit = pastRidges;
#ifdef CLOUDS
    sunlit *= mix(1.0, pastClouds(slowShares.w, cloudOver(upward, height), height, patches), ramp(250.0, 60.0, pixelMetres));
#endif
#ifdef PLANT_SHADOWS
    sunlit *= pastPlants(fromEye + upward * 0.15);
#endif
    float open = (0.2 + 0.8 * skyline.x) * (1.0 + crest * 0.9), bounce = max(sunHeight, 0.0) * (1.0 - upright) * 0.16;
    vec3 light = color * (directLight * (sunlit * toSun + bounce) * (1.0 + crest * 0.25) + ambient * open);
#ifdef IMAGES
    // An image with its own shadows is lit as level ground is.
    light = mix(light, color * (directLight * max(sunHeight, 0.0) + ambient), image.shaded);
#endif

#ifdef WATER
    // A lake is drawn where its bed is: a ray that passes the surface goes on to that. Without a level it lies on the ground.
    float shore = slope * pixelMetres * 2.0 + 0.01, depth = s.level - datum - height, wet = s.water * ramp(0.0, shore, depth) * step(s.level, altitude);
    if (s.level == NO_LEVEL) {
        wet = ramp(0.35, 0.65, s.water);
        depth = 3.0 * s.water * s.water * s.water;
    }
    float raised = s.level == NO_LEVEL ? 0.0 : depth;
#ifdef SEA
    if (height < 0.0) {
        float level = waterLevel(upward), under = ramp(0.0, shore, level - datum - height) * step(level, altitude);
        if (under > 0.0) {
            wet = max(wet, under);
            depth = level - datum - height;
            raised = level == datum ? 0.0 : depth;
        }
    }
#endif
    if (wet > 0.0) {
        vec3 direct = directLight * sunlit, onSurface = fromEye * max(1.0 + raised / min(dot(fromEye, upward), -0.01), 0.001);
        vec3 water = waterLight(max(depth, 0.0), upward, onSurface, color, direct, ambient);
#ifdef ICE
        float ice = ramp(ICE - 0.002, ICE + 0.002, abs(upward.z) + region * 0.012 + fine.w * 0.003);
        water = mix(water, vec3(0.66, 0.72, 0.78) * (1.0 + 0.06 * fine.w) * (direct * max(sunHeight, 0.0) + ambient), ice);
#endif
        light = mix(light, water, wet);
    }
#endif
    vec3 shown = toDisplay(light + airLight * (1.0 - (1.0 - pastRidges) * slowShares.z)) + dither(gl_FragCoord.xy);
#ifdef ALBEDO
    shown = sqrt(mix(color, WATER_SHALLOW, s.level == NO_LEVEL || height + datum < s.level ? s.water : 0.0));
#endif
#ifdef OVERLAYS
    float shade = 0.25 + 0.8 * max(dot(normalize(upward + tilt), normalize(sun + upward * 0.4)), 0.0);
    shown = overlay(shown, height, slope / exaggeration, upward, shade, ownTexel, parentTexel);
#endif
#ifdef FEATURES
#ifndef ALBEDO
    // A map's colours read by night too, so they take only a little of the relief. A road also takes what shades it from above.
    inked.over.rgb *= clamp(1.0 + 0.4 * (toSun - max(sunHeight, 0.0)), 0.7, 1.0) * (1.0 - 0.4 * inked.paved * max(pastRidges - sunlit, 0.0));
#endif
    shown = shown * (1.0 - inked.over.a) + inked.over.rgb;
#endif
    pixel = vec4(shown, 1.0);
}
