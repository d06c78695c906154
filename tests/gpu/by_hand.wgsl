// The kernels of by_hand.k as one would write them for dense arrays whose sizes divide into whole tiles. Unlike
// kernelc's, they check nothing, take no strides, and let the driver treat floats as it likes.

struct Sizes { n: u32, step: u32 }
@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> source: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(0) @binding(3) var<storage, read_write> spare: array<u32>;

fn floats(at: u32) -> vec4f { return bitcast<vec4f>(source[at]); }

fn put(at: u32, values: vec4f) {
    for (var k = 0u; k < 4u; k++) { result[at + k] = bitcast<u32>(values[k]); }
}

// ---- The square of an n by n matrix, in tiles of 64 by 64 with 4 by 4 in registers.

var<workgroup> left: array<vec4f, 256>;
var<workgroup> right: array<vec4f, 256>;

@compute @workgroup_size(256)
fn product(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pitch = sizes.n / 4u;
    let row = group.x / (sizes.n / 64u) * 64u;
    let column = group.x % (sizes.n / 64u) * 16u;
    var totals = mat4x4f();
    for (var depth = 0u; depth < pitch; depth += 4u) {
        left[lane] = floats((row + lane / 4u) * pitch + depth + lane % 4u);
        right[lane] = floats((4u * depth + lane / 16u) * pitch + column + lane % 16u);
        workgroupBarrier();
        for (var k = 0u; k < 4u; k++) {
            let a = lane / 16u * 16u + k;
            let b = 64u * k + lane % 16u;
            totals += mat4x4f(right[b], right[b + 16u], right[b + 32u], right[b + 48u])
                * mat4x4f(left[a], left[a + 4u], left[a + 8u], left[a + 12u]);
        }
        workgroupBarrier();
    }
    for (var i = 0u; i < 4u; i++) { put((row + lane / 16u * 4u + i) * sizes.n + 4u * (column + lane % 16u), totals[i]); }
}

// ---- Rows of 1,024, which stay in registers.

var<workgroup> partials: array<f32, 256>;

fn reduced(own: f32, lane: u32, is_max: bool) -> f32 {
    partials[lane] = own;
    for (var width = 128u; width > 0u; width /= 2u) {
        workgroupBarrier();
        if lane < width {
            let pair = vec2f(partials[lane], partials[lane + width]);
            partials[lane] = select(pair.x + pair.y, max(pair.x, pair.y), is_max);
        }
    }
    return workgroupUniformLoad(&partials[0]);
}

@compute @workgroup_size(256)
fn softmax(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let x = floats(id.x);
    let e = exp(x - reduced(max(max(x.x, x.y), max(x.z, x.w)), lane, true));
    put(4u * id.x, e / reduced(e.x + e.y + e.z + e.w, lane, false));
}

// ---- A 3 by 3 mean of an n by n image. A workgroup stages 18 rows of 68 for 16 rows of 64.

var<workgroup> patch_of_image: array<vec4f, 306>;

@compute @workgroup_size(256)
fn blur(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let n = sizes.n;
    let corner = vec2u(group.x / (n / 64u) * 16u, group.x % (n / 64u) * 16u);
    for (var at = lane; at < 306u; at += 256u) {
        patch_of_image[at] = floats(min(corner.x + at / 17u, n - 1u) * (n / 4u) + min(corner.y + at % 17u, n / 4u - 1u));
    }
    workgroupBarrier();
    var total = vec4f();
    for (var i = 0u; i < 3u; i++) {
        let a = patch_of_image[(lane / 16u + i) * 17u + lane % 16u];
        let b = patch_of_image[(lane / 16u + i) * 17u + lane % 16u + 1u];
        total += a + vec4f(a.yzw, b.x) + vec4f(a.zw, b.xy);
    }
    let row = corner.x + lane / 16u;
    for (var k = 0u; k < 4u; k++) {
        let column = 4u * (corner.y + lane % 16u) + k;
        if max(row, column) < n - 2u { result[row * (n - 2u) + column] = bitcast<u32>(total[k] * (1.0 / 9.0)); }
    }
}

// ---- A scan in blocks of 1,024: total each, scan the totals, and scan each again. `spare` has the totals after n words.

var<workgroup> sums: array<u32, 256>;

fn before_lane(own: u32, lane: u32) -> u32 {
    var total = own;
    for (var gap = 1u; gap < 256u; gap *= 2u) {
        workgroupBarrier();
        sums[lane] = total;
        workgroupBarrier();
        if lane >= gap { total += sums[lane - gap]; }
    }
    return total - own;
}

@compute @workgroup_size(256)
fn total_blocks(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let own = dot(source[id.x], vec4u(1u));
    let before = before_lane(own, lane);
    if lane == 255u { spare[sizes.n + id.x / 256u] = before + own; }
}

// Each lane has `step` of them.
@compute @workgroup_size(256)
fn scan_totals(@builtin(local_invocation_index) lane: u32) {
    let first = sizes.n + lane * sizes.step;
    var own = 0u;
    for (var k = 0u; k < sizes.step; k++) { own += spare[first + k]; }
    var before = before_lane(own, lane);
    for (var k = 0u; k < sizes.step; k++) {
        let total = spare[first + k];
        spare[first + k] = before;
        before += total;
    }
}

@compute @workgroup_size(256)
fn scan_blocks(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let x = source[id.x];
    var total = spare[sizes.n + id.x / 256u] + before_lane(dot(x, vec4u(1u)), lane);
    for (var k = 0u; k < 4u; k++) {
        total += x[k];
        result[4u * id.x + k] = total;
    }
}

// ---- A radix sort by 4 bits at a time, from `spare` to `result` and back. `step` is the digit.

var<workgroup> counts: array<atomic<u32>, 16>;
// For each lane, 16 bits for each digit.
var<workgroup> packed: array<array<vec4u, 2>, 256>;

fn key(at: u32) -> u32 {
    if sizes.step == 0u { return source[at / 4u][at % 4u]; }
    if sizes.step % 2u == 1u { return spare[at]; }
    return result[at];
}

fn digit(of_key: u32) -> u32 { return (of_key >> (4u * sizes.step)) & 15u; }

@compute @workgroup_size(256)
fn count_digits(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var k = 0u; k < 4u; k++) { atomicAdd(&counts[digit(key(4u * id.x + k))], 1u); }
    workgroupBarrier();
    if lane < 16u { spare[sizes.n + lane * (sizes.n / 1024u) + id.x / 256u] = atomicLoad(&counts[lane]); }
}

@compute @workgroup_size(256)
fn scatter_keys(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    var keys = vec4u();
    var upto = array<vec4u, 2>();
    for (var k = 0u; k < 4u; k++) {
        keys[k] = key(4u * id.x + k);
        let d = digit(keys[k]);
        upto[d / 8u][d / 2u % 4u] += 1u << (d % 2u * 16u);
    }
    for (var gap = 1u; gap < 256u; gap *= 2u) {
        workgroupBarrier();
        packed[lane] = upto;
        workgroupBarrier();
        if lane >= gap { upto = array(upto[0] + packed[lane - gap][0], upto[1] + packed[lane - gap][1]); }
    }
    for (var k = 3; k >= 0; k--) {
        let d = digit(keys[k]);
        upto[d / 8u][d / 2u % 4u] -= 1u << (d % 2u * 16u);
        let rank = (upto[d / 8u][d / 2u % 4u] >> (d % 2u * 16u)) & 0xFFFFu;
        let at = spare[sizes.n + d * (sizes.n / 1024u) + id.x / 256u] + rank;
        if sizes.step % 2u == 0u { spare[at] = keys[k]; } else { result[at] = keys[k]; }
    }
}
