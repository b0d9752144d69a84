/* Both kernels read A and B in blocks of 4×4, as four vector loads along whichever way the operand
 * lies. A block is transposed in registers if need be, so nothing else depends on orientation. */
#include "gpu/wgpu/shaders.h"

#include "gpu/panels.h"

#include <stdio.h>

static const char common[] =
    "struct Shape {\n"
    "    m: u32, n: u32, k: u32, a_stride: u32, b_stride: u32, c_stride: u32,\n"
    "    first_row: u32, has_bias: u32, activation: u32, alpha: f32, beta: f32\n"
    "}\n"
    "@group(0) @binding(0) var<uniform> shape: Shape;\n"
    "@group(0) @binding(1) var<storage> a: array<A>;\n"
    "@group(0) @binding(2) var<storage> b: array<B>;\n"
    "@group(0) @binding(3) var<storage, read_write> c: array<vec4f>;\n"
    "@group(0) @binding(4) var<storage> bias: array<vec4f>;\n"

    "fn from_f32(x: vec4f) -> vec4f { return x; }\n"
    "fn from_f16(x: vec2u) -> vec4f { return vec4(unpack2x16float(x.x), unpack2x16float(x.y)); }\n"
    "fn from_bf16(x: vec2u) -> vec4f {\n"
    "    return bitcast<vec4f>((x.xxyy << vec4(16u, 0u, 16u, 0u)) & vec4(0xffff0000u));\n"
    "}\n"

    /* Vector at.x of line at.y; zeros outside `size`, which counts elements and lines. */
    "fn load(is_b: bool, at: vec2u, size: vec2u) -> vec4f {\n"
    "    if 4 * at.x >= size.x || at.y >= size.y { return vec4f(); }\n"
    "    if is_b { return widen_b(b[at.y * shape.b_stride + at.x]); }\n"
    "    return widen_a(a[at.y * shape.a_stride + at.x]);\n"
    "}\n"

    /* Vector p of the result is step 4·depth + p of k, for four rows of A or columns of B. */
    "fn block(is_b: bool, quad: u32, depth: u32) -> mat4x4f {\n"
    "    let along_k = select(!a_is_transposed, b_is_transposed, is_b);\n"
    "    let extent = select(shape.m, shape.n, is_b);\n"
    "    let at = select(vec2(quad, 4 * depth), vec2(depth, 4 * quad), along_k);\n"
    "    let size = select(vec2(extent, shape.k), vec2(shape.k, extent), along_k);\n"
    "    let lines = mat4x4(\n"
    "        load(is_b, at, size), load(is_b, at + vec2(0, 1), size),\n"
    "        load(is_b, at + vec2(0, 2), size), load(is_b, at + vec2(0, 3), size));\n"
    "    if along_k { return transpose(lines); }\n"
    "    return lines;\n"
    "}\n"

    /* Vector i of a block of sums is a piece of row i of C. */
    "fn add_outer(sums: mat4x4f, x: vec4f, y: vec4f) -> mat4x4f {\n"
    "    return mat4x4(fma(x.xxxx, y, sums[0]), fma(x.yyyy, y, sums[1]),\n"
    "                  fma(x.zzzz, y, sums[2]), fma(x.wwww, y, sums[3]));\n"
    "}\n"

    /* GELU and SiLU are ReLU less a tail, with the fit of kernel/body/activations.h. */
    "fn activate(x: vec4f) -> vec4f {\n"
    "    if shape.activation == 0 { return x; }\n"
    "    let relu = select(x, vec4f(), x < vec4f());\n"
    "    if shape.activation == 1 { return relu; }\n"
    "    let u = min(abs(x), vec4(128.0));\n"
    "    if shape.activation == 3 { return relu - u * exp(-u) / (exp(-u) + 1.0); }\n"
    "    let t = 1.0 / (0.3 * u + 1.0);\n"
    "    let high = ((0.035673403 * t - 0.157197812) * t + 0.206345097) * t - 0.0536764351;\n"
    "    let fit = (((high * t + 0.128558046) * t + 0.099914521) * t + 0.120753798) * t + "
    "0.119629309;\n"
    "    return relu - u * t * fit * exp(-0.5 * u * u);\n"
    "}\n"

    "fn store(row: u32, quad: u32, sum: vec4f) {\n"
    "    if row >= shape.m || 4 * quad >= shape.n { return; }\n"
    "    let at = row * shape.c_stride + quad;\n"
    "    var x = shape.alpha * sum;\n"
    "    if shape.beta != 0.0 { x += shape.beta * c[at]; }\n"
    "    if shape.has_bias != 0 { x += bias[quad]; }\n"
    "    c[at] = activate(x);\n"
    "}\n";

static const char plain_b[] =
    "fn block_of_b(quad: u32, depth: u32) -> mat4x4f { return block(true, quad, depth); }\n";

/* The same from the panels of gpu/panels.h, which are read in vectors of 16 bytes. A block of 4×4
 * is half of a lane's share there. */
static const char quantized_b[] =
    "fn head(at: u32, quad: u32) -> vec2u {\n"
    "    let both = b[at + quad % 8 / 2];\n"
    "    return select(both.xy, both.zw, quad % 2 == 1);\n"
    "}\n"
    "fn factors(word: u32) -> vec4f {\n"
    "    return vec4f((vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u)) - 128.0;\n"
    "}\n"
    /* The levels of element 0, 1, 2 or 3. Its pair is the first or second in the words. */
    "fn levels(low: vec4u, high: vec4u, element: u32) -> vec4f {\n"
    "    let half = 16 * (element % 2);\n"
    "    if BITS == 8 {\n"
    "        return vec4f(((low >> vec4(half + element / 2 * 8)) & vec4(255u)) ^ vec4(128u)) - "
    "128.0;\n"
    "    }\n"
    "    let nibbles = (low >> vec4(half + element / 2 * 4)) & vec4(15u);\n"
    "    let above = (high >> vec4(half + element / 2 * 2)) & vec4(3u);\n"
    "    return vec4f(nibbles | (above << vec4(4u))) - OFFSET;\n"
    "}\n"
    "fn block_of_b(quad: u32, depth: u32) -> mat4x4f {\n"
    "    if 4 * quad >= shape.n || 4 * depth >= shape.k { return mat4x4f(); }\n"
    "    let group = depth / 8; let late = depth / 4 % 2; let lane = quad % 8 * 4 + depth % 4;\n"
    "    let panel = quad / 8 * shape.b_stride;\n"
    "    let start = panel + group * GROUP + (group + 4) / 8 * UNITS;\n"
    "    var low = b[start + 4 + lane + select(0u, 32 * late, BITS == 8)];\n"
    "    if BITS != 8 { low >>= vec4(8 * late); }\n"
    "    var high = vec4u();\n"
    "    if BITS == 6 {\n"
    "        let both = b[start + 36 + lane / 2];\n"
    "        high = select(both.xxyy, both.zzww, lane % 2 == 1) >> (vec4(0u, 8u, 0u, 8u) + 4 * "
    "late);\n"
    "    }\n"
    "    let own = head(start, quad);\n"
    "    var step = from_f16(own); var origin = vec4f();\n"
    "    if UNITS != 0 {\n"
    "        let units = panel + group / 8 * (8 * GROUP + UNITS) + 4 * GROUP;\n"
    "        step = from_f16(head(units, quad)) * factors(select(own.x, own.y, BITS == 6 && late "
    "== 1));\n"
    "        if BITS == 4 { origin = -from_f16(head(units + 4, quad)) * factors(own.y); }\n"
    "    }\n"
    "    return mat4x4(fma(step, levels(low, high, 0u), origin), fma(step, levels(low, high, 1u), "
    "origin),\n"
    "                  fma(step, levels(low, high, 2u), origin), fma(step, levels(low, high, 3u), "
    "origin));\n"
    "}\n";

/* 64 invocations share 16 steps of k at a time, and each keeps 8×8 sums. Those are four blocks, 32
 * apart, so that neighbours read neighbouring vectors of the shared tiles. The loads for the next
 * round are issued before the arithmetic of this one, which hides their latency. */
const fm_wgpu_kernel fm_wgpu_tiled = {
    .rows = 64,
    .cols = 64,
    .body =
        "var<workgroup> a_tile: array<vec4f, 16 * 16>;\n"
        "var<workgroup> b_tile: array<vec4f, 16 * 16>;\n"

        "fn store_block(row: u32, quad: u32, sums: mat4x4f) {\n"
        "    store(row, quad, sums[0]);\n"
        "    store(row + 1, quad, sums[1]);\n"
        "    store(row + 2, quad, sums[2]);\n"
        "    store(row + 3, quad, sums[3]);\n"
        "}\n"

        "@compute @workgroup_size(64)\n"
        "fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) me: u32) {\n"
        "    let a_quad = shape.first_row / 4 + 16 * group.y;\n"
        "    let b_quad = 16 * group.x;\n"
        "    let quad = me % 16;\n"
        "    let depth = me / 16;\n"
        "    let x = me % 8;\n"
        "    let y = me / 8;\n"
        "    var a_next = block(false, a_quad + quad, depth);\n"
        "    var b_next = block_of_b(b_quad + quad, depth);\n"
        "    var s00 = mat4x4f(); var s01 = mat4x4f(); var s10 = mat4x4f(); var s11 = mat4x4f();\n"
        "    for (var done = 0u; done < shape.k; done += 16) {\n"
        "        let at = 64 * depth + quad;\n"
        "        a_tile[at] = a_next[0];      b_tile[at] = b_next[0];\n"
        "        a_tile[at + 16] = a_next[1]; b_tile[at + 16] = b_next[1];\n"
        "        a_tile[at + 32] = a_next[2]; b_tile[at + 32] = b_next[2];\n"
        "        a_tile[at + 48] = a_next[3]; b_tile[at + 48] = b_next[3];\n"
        "        workgroupBarrier();\n"
        "        a_next = block(false, a_quad + quad, done / 4 + 4 + depth);\n"
        "        b_next = block_of_b(b_quad + quad, done / 4 + 4 + depth);\n"
        "        let end = 16 * min(16, shape.k - done);\n"
        "        for (var line = 0u; line < end; line += 16) {\n"
        "            let a0 = a_tile[line + y]; let a1 = a_tile[line + y + 8];\n"
        "            let b0 = b_tile[line + x]; let b1 = b_tile[line + x + 8];\n"
        "            s00 = add_outer(s00, a0, b0); s01 = add_outer(s01, a0, b1);\n"
        "            s10 = add_outer(s10, a1, b0); s11 = add_outer(s11, a1, b1);\n"
        "        }\n"
        "        workgroupBarrier();\n"
        "    }\n"
        "    let row = 4 * (a_quad + y);\n"
        "    store_block(row, b_quad + x, s00);      store_block(row, b_quad + x + 8, s01);\n"
        "    store_block(row + 32, b_quad + x, s10); store_block(row + 32, b_quad + x + 8, s11);\n"
        "}\n"};

/* With few rows the time goes into reading B, and tiles of C are too few to fill the device. So
 * 16 invocations split k for each block of sums, and add their parts up in a fixed order.
 * Neighbours read neighbouring vectors of B, whichever way it lies. */
const fm_wgpu_kernel fm_wgpu_few_rows = {
    .rows = 4,
    .cols = 32,
    .body =
        "var<workgroup> parts: array<mat4x4f, 16 * 8>;\n"

        "@compute @workgroup_size(128)\n"
        "fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) me: u32) {\n"
        "    let a_quad = shape.first_row / 4 + group.y;\n"
        "    let quad = select(me % 8, me / 16, b_is_transposed);\n"
        "    let part = select(me / 8, me % 16, b_is_transposed);\n"
        "    var sums = mat4x4f();\n"
        "    for (var depth = part; 4 * depth < shape.k; depth += 16) {\n"
        "        let x = block(false, a_quad, depth);\n"
        "        let y = block_of_b(8 * group.x + quad, depth);\n"
        "        sums = add_outer(add_outer(sums, x[0], y[0]), x[1], y[1]);\n"
        "        sums = add_outer(add_outer(sums, x[2], y[2]), x[3], y[3]);\n"
        "    }\n"
        "    parts[8 * part + quad] = sums;\n"
        "    workgroupBarrier();\n"
        "    if me < 32 {\n"
        "        var sum = vec4f();\n"
        "        for (var i = 0u; i < 16; i++) { sum += parts[8 * i + me % 8][me / 8]; }\n"
        "        store(4 * a_quad + me / 8, 8 * group.x + me % 8, sum);\n"
        "    }\n"
        "}\n"};

static const char *type_name(fulmen_type type) {
    return type == FULMEN_F32 ? "f32" : type == FULMEN_F16 ? "f16" : "bf16";
}

/* What holds four elements. Halves are read as integers, which needs no feature of the device. */
static const char *vector_name(fulmen_type type) {
    return type == FULMEN_F32 ? "vec4f" : "vec2u";
}

/* Panels are read along k, as a transposed B is. The kernels never widen them. */
static void describe_b(char *text, size_t size, const fm_gpu_matrix *b) {
    if (!fm_is_quantized(b->type)) {
        snprintf(text, size,
                 "alias B = %s;\n"
                 "fn widen_b(x: B) -> vec4f { return from_%s(x); }\n"
                 "const b_is_transposed = %s;\n",
                 vector_name(b->type), type_name(b->type), b->is_transposed ? "true" : "false");
        return;
    }
    const fm_code_format format = fm_code_format_of(b->type);
    const fm_panel_layout layout = fm_panel_layout_of(b->type);
    snprintf(text, size,
             "alias B = vec4u;\n"
             "fn widen_b(x: B) -> vec4f { return vec4f(); }\n"
             "const b_is_transposed = true;\n"
             "const BITS = %du; const OFFSET = %d.0; const GROUP = %du; const UNITS = %du;\n",
             format.bits, format.offset, layout.group_bytes / 16, layout.unit_bytes / 16);
}

void fm_wgpu_write_shader(fm_wgsl *shader, const fm_wgpu_kernel *kernel,
                          const fm_gpu_product *product) {
    const fm_gpu_matrix *a = &product->a;
    char about_b[256];
    describe_b(about_b, sizeof about_b, &product->b);
    snprintf(shader->text, sizeof shader->text,
             "alias A = %s;\n"
             "fn widen_a(x: A) -> vec4f { return from_%s(x); }\n"
             "const a_is_transposed = %s;\n"
             "%s%s%s%s",
             vector_name(a->type), type_name(a->type), a->is_transposed ? "true" : "false", about_b,
             common, fm_is_quantized(product->b.type) ? quantized_b : plain_b, kernel->body);
}
