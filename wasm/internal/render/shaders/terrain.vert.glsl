layout(location = 0) in vec3 offset;
layout(location = 1) in vec2 heights; // own, then the parent's
// xy is the lattice point, with 128 added to x at the foot of a skirt. zw are the bytes of the chunk's slot.
layout(location = 2) in uvec4 lattice;

// Four texels a chunk; see table.go.
uniform highp isampler2D chunks;
// Depth is depthLine.x * distance + depthLine.y, before the divide.
uniform vec2 depthLine;

out vec3 fromEye;
// w is the share of own detail in the texels, and counts up to 1.
INSIDE out vec4 ownTexel;
INSIDE out vec3 parentTexel;
// The first two are as they reach the eye, through the air.
out vec3 directLight;
out vec3 ambient;
out vec3 airLight;
// These are the coarse region, the steepening, the glare, and the weather.
out vec4 slowShares;
out vec4 toHorizons;
#ifdef DRAPE
// xy is the place within the deepest cell that holds the whole chunk, and z is that cell.
out vec3 inDrape;
// xy is the place within the chunk, and z the chunk's share of that cell's side. A float is too coarse to take the
// derivatives of a small chunk's inDrape.
out vec3 inChunk;
#endif
#ifdef OVERLAYS
out vec3 otherTexel;
out vec2 inTile;
out vec3 inTriangle; // means something only while triangles share no vertices
out float chunkLevel;
#endif

vec2 within(ivec4 window, vec2 cell) { return (vec2(window.yz) + cell) / float(1 << (window.x >> 16)); }

// skirtAt is that of lod.Draw, for the depths of packSkirts.
float skirtAt(int skirts, vec2 cell) {
    ivec4 edges = (ivec4(skirts) >> ivec4(0, 8, 16, 24)) & 255;
    ivec4 here = edges * ivec4(equal(cell.xyxy, vec4(0.0, 1.0, 1.0, 0.0)));
    int least = min(min(edges.x, edges.y), min(edges.z, edges.w)), most = max(max(here.x, here.y), max(here.z, here.w));
    return intBitsToFloat((max(least, most) + ((127 - 8) << 3)) << 20);
}

void main() {
    int slot = int(lattice.z | lattice.w << 8);
    ivec2 row = ivec2(slot % TABLE_CHUNKS * 4, slot / TABLE_CHUNKS);
    ivec4 place = texelFetch(chunks, row, 0), own = texelFetch(chunks, row + ivec2(1, 0), 0), other = texelFetch(chunks, row + ivec2(2, 0), 0);

    vec2 cell = vec2(lattice.xy & 127u) / CELLS;
    vec4 corners = unpackBytes(uint(own.w));
    float detail = mix(mix(corners.x, corners.y, cell.x), mix(corners.z, corners.w, cell.x), cell.y);
    float drop = lattice.x >= 128u ? skirtAt(place.w, cell) : 0.0;
    vec3 upward = normalize(vec3(place.xyz) + offset);
    float height = mix(heights.y, heights.x, detail);
    if (height < sea && waterLevel(upward) == datum) {
        height = sea;
    }
    vec3 top = vec3(place.xyz - eyeWhole) - eyePart + offset + upward * (height - heights.x);

    // A skirt is lit as the edge that it hangs from, so that it reads as ground.
    fromEye = top;
    // Parallel skirts lean under the neighbours on a curved planet, and close a slit from above. A low eye could get behind one.
    vec3 position = top - (altitude > height + drop ? normalize(vec3(place.xyz)) : upward) * drop;
    float ahead = dot(position, forward);
    gl_Position = vec4(dot(position, right) / dot(right, right), dot(position, up) / dot(up, up), depthLine.x * ahead + depthLine.y, ahead);

    int lit = own.x & 0xffff, parent = other.w & 0xffff;
    // Texels are whole sooner than the shape is, since mixing them costs twice as much.
    ownTexel = vec4(atlasTexel(lit, within(own, cell)), parent == lit ? 2.0 : detail * 2.5);
    vec2 quadrant = vec2((other.w >> 16) & 1, (other.w >> 17) & 1);
    parentTexel = atlasTexel(parent, (quadrant + cell) * 0.5);
#ifdef OVERLAYS
    otherTexel = atlasTexel(other.x & 0xffff, within(other, cell));
    inTile = within(own, cell);
    inTriangle = vec3(equal(ivec3(gl_VertexID % 3), ivec3(0, 1, 2)));
    chunkLevel = float(other.w >> 24);
#endif

    ivec4 draped = texelFetch(chunks, row + ivec2(3, 0), 0);
    toHorizons = horizonWeights(upward, (vec2(draped.xy) + cell) * powerOfTwo(-(other.w >> 24)));
#ifdef DRAPE
    inChunk = vec3(cell, powerOfTwo(-draped.w));
    inDrape = vec3((vec2(draped.xy & ((1 << draped.w) - 1)) + cell) * inChunk.z, draped.z);
#endif

    float distance = length(top);
    slowShares.x = regionAt(upward);
    // Averaging flattens slopes, so distant relief is steepened to stay legible.
    slowShares.y = 1.0 + 3.0 * log2(1.0 + max(distance * fullPixelAngle / radius - 2e-5, 0.0) * 15000.0);
    // Towards the sun, the air before shaded ground is shaded too, and does not glare.
    slowShares.z = 0.6 * ramp(0.6, 1.0, dot(top, sun) / distance) * ramp(40000.0, 8000.0, distance);
    slowShares.w = 0.0;
#ifdef CLOUDS
    slowShares.w = weatherAt(cloudOver(upward, height - datum));
#endif
    vec3 passing;
    airLight = hazeAlong(top, upward, passing);
    directLight = sunlight(height - datum, dot(upward, sun)) * passing;
    ambient = skyLight(dot(upward, sun)) * passing;
}
