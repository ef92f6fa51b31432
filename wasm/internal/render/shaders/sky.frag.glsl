uniform mediump sampler2D skyMap;

in vec2 onScreen;
in vec2 band;
in vec3 levelSun;
out vec4 pixel;

void main() {
    vec3 ray = normalize(forward + right * onScreen.x + up * onScreen.y);
    float mu = dot(ray, vertical);
    float around = dot(ray, levelSun) * inversesqrt(max(1.0 - mu * mu, 1e-9));
    vec2 at = sqrt(clamp(vec2(0.5 - 0.5 * around, (mu - band.x) / (band.y - band.x)), 0.0, 1.0));
    vec3 color = texture(skyMap, (at * (SKY_MAP_SIZE - 1.0) + 0.5) / SKY_MAP_SIZE).rgb;
#ifdef LIGHTS
    color = addLights(color, ray, mu);
#endif
#ifdef CLOUDS
    float distance;
    vec4 clouds = cloudsAlong(ray, distance);
    color = color * (1.0 - clouds.a) + clouds.rgb;
#endif
    pixel = vec4(color + dither(gl_FragCoord.xy), 1.0);
}
