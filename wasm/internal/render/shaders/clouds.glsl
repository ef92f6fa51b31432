#ifdef CLOUDS
// cloudHeight is above the datum.
float cloudHeight() { return CLOUD_HEIGHT * airScale(); }

// weatherAt says how cloudy a part of the planet is. Clouds begin where it and puffsAt sum to over zero.
float weatherAt(vec3 upward) {
    vec3 swirl = noise(upward * 6.0).xyz, at = upward * vec3(7.0, 7.0, 13.0) + swirl * 0.9;
    vec4 broad = noise(at), middling = noise(at * 3.1 + broad.xyz * 0.9);
    return broad.w * 0.42 + middling.w * 0.3 + noise(at * 9.3 + middling.xyz * 0.8).w * 0.2 + (CLOUD_COVER - 0.5) * 1.3;
}

// puffsAt sums some octaves, and leaves out those that are finer than a footprint. y is the sum of the first two.
vec2 puffsAt(vec3 upward, float footprint, int octaves) {
    float size = 6000.0 * airScale(), strength = 0.5;
    vec2 sum = vec2(0.0);
    vec3 at = (upward * radius + clock * vec3(14.0, 9.0, 3.0)) / size;
    for (int i = 0; i < octaves && size * 0.6 > footprint; i++) {
        at = (2.0 * at + 2.0 * at.zxy - at.yzx) * (1.0 / 3.0);
        sum += vec2(1.0, i < 2) * noise(at).w * strength * ramp(size * 0.6, size * 0.2, footprint);
        at *= 2.6;
        size /= 2.6;
        strength *= 0.52;
    }
    return sum;
}

// cloudOver returns the direction from the planet's centre to the cloud that would shade a point.
vec3 cloudOver(vec3 upward, float height) {
    return normalize(upward * radius + sun * (max(cloudHeight() - height, 0.0) / max(dot(upward, sun), 0.2)));
}

// pastClouds returns the share of sunlight that gets to a height under a cloudOver. fray stands in for the finer puffs.
float pastClouds(float weather, vec3 cloud, float height, float fray) {
    return 1.0 - 0.55 * ramp(0.0, 0.3, weather + puffsAt(cloud, 0.0, 1).x + 0.15 * fray) * step(height, cloudHeight());
}

// cloudsAlong returns their colour on screen multiplied by their opacity, and sets their distance.
vec4 cloudsAlong(vec3 ray, out float distance) {
    float r = radius + altitude, above = altitude - datum - cloudHeight(), rise = r * dot(ray, vertical);
    float gap = above * (2.0 * r - above), square = rise * rise - gap;
    distance = abs(gap / (sqrt(max(square, 0.0)) - rise * sign(above)));
    if (square < 0.0 || above > 0.0 && rise > 0.0) {
        return vec4(0.0);
    }
    vec3 upward = normalize(vertical * r + ray * distance);
    float facing = abs(dot(ray, upward)), sunHeight = dot(upward, sun);
    float footprint = distance * fullPixelAngle / sqrt(max(facing, 0.02));
    // From below they fade into the haze. From above they clear where a player looks, until that is the whole planet.
    float opacity = ramp(0.0, 1500.0 * airScale(), abs(above) + distance * 0.02), blur = ramp(500.0, 4000.0, footprint);
    opacity *= above < 0.0 ? fade(distance / (110000.0 * airScale()))
        : ramp(0.0, 0.12, facing) * max(ramp(0.06 * radius, 0.35 * radius, above), ramp(0.3, 0.1, facing)) * 0.95;
    if (opacity < 0.004) {
        return vec4(0.0);
    }
    vec2 puffs = puffsAt(upward, footprint, 5);
    float depth = weatherAt(upward) + puffs.x;
    if (footprint > 300.0) {
        depth += (noise(upward * 190.0).w * 0.16 + noise(upward * 520.0).x * 0.11) * ramp(300.0, 3000.0, footprint);
    }
    opacity *= ramp(-0.14 * blur, 0.2 + 0.25 * blur, depth);
    if (opacity == 0.0) {
        return vec4(0.0);
    }
    // The side towards the sun is the brighter.
    float relief = clamp(puffs.y - puffsAt(upward + sun * (500.0 * airScale() / radius), footprint, 2).x, -0.25, 0.25);
    float lit = above > 0.0 ? 0.2 + 0.6 * max(sunHeight, 0.0) : mix(0.7, 0.22, ramp(0.05, 0.75, depth));
    vec3 light = CLOUD_COLOR * (sunlight(cloudHeight(), sunHeight) * lit * (1.0 + 1.8 * relief) + skyLight(sunHeight) * 0.9);
    return vec4(toDisplay(light), 1.0) * opacity;
}
#endif
