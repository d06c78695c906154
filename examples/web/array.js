// A .npy file as a plot, a heat map or an image. It is read once, a piece at a time.

import { Files, stream } from "./build/picture.js";
import { HEIGHT, WIDTH } from "./julia.js";

/**
 * @import { Kernels, Stored } from "./build/picture.js"
 * @import { Engine } from "./main.js"
 * @typedef {{ size: number, stride: number }} Axis
 * @typedef {Awaited<ReturnType<typeof survey>>} Survey
 */

/** Of a longer axis, this many evenly spaced places are shown. */
const SIDE = 1024;
/** Cells are square, unless that would make the picture thinner than this. */
const THINNEST = 8;

/**
 * @param {File} file
 * @param {Kernels} wasm WebGPU has no float64, so only painting runs on either engine.
 * @param {(fraction: number) => void} onProgress It throws to stop the reading.
 */
export async function openArray(file, wasm, onProgress) {
    const files = new Files();
    files.register(file.name, file);
    const stored = await files.open(file.name);
    if (stored.shape.includes(0)) throw new Error(`${file.name}: the array is empty`);

    const axes = longAxes(stored);
    const hasChannels = axes.length > 2 && [3, 4].includes(axes[axes.length - 1].size);
    const kind = axes.length < 2 ? "plot" : hasChannels ? "colour" : "heat";
    const shown = kind === "plot" ? [] : axes.slice(hasChannels ? -3 : -2);
    const found = await survey(stored, shown, wasm, onProgress);
    const [low, high] = [Math.min(...found.low), Math.max(...found.high)];
    const odd = found.odd.reduce((a, b) => a + b);

    // An image's bytes, and its numbers between 0 and 1, are colours as they stand.
    const white = stored.dtype === "uint8" ? 255 : 1;
    const [bottom, top] = hasChannels && low >= 0 && high <= white ? [0, white] : [low, high];
    const levels = (/** @type {Float64Array} */ values) => wasm.levels(values, bottom, top).data;
    const cells = { data: levels(found.samples), shape: shown.map(({ size }) => Math.min(size, SIDE)) };

    const notes = [`${file.name}: ${[...stored.shape, stored.dtype].join(" * ")}`];
    if (stored.dtype.startsWith("complex")) notes.push("magnitudes");
    if (kind !== "plot" && shown.length < axes.length) notes.push(`the first ${hasChannels ? "image" : "matrix"}`);
    if (shown.some(({ size }) => size > SIDE)) notes.push(`sampled to ${cells.shape[0]} × ${cells.shape[1]}`);
    const aspect = kind === "plot" ? WIDTH / HEIGHT : shown[1].size / shown[0].size;
    return {
        kind,
        caption: notes.join(", "),
        aspect: Math.min(Math.max(aspect, 1 / THINNEST), THINNEST),
        range: low > high ? "" : `From ${rounded(low)} to ${rounded(high)}`,
        odd: /float|complex/.test(stored.dtype) ? `NaN or infinite: ${odd}` : "",
        paint: kind === "plot" ? plotter(found, levels) : (/** @type {Engine} */ kernels) => kernels[kind](cells),
    };
}

const rounded = (/** @type {number} */ x) => (Number.isSafeInteger(x) ? x : Number(x.toPrecision(6)));

/**
 * The axes of more than one element. Strides count elements of the file.
 * @param {Stored} stored
 * @returns {Axis[]}
 */
function longAxes({ shape, fortranOrder }) {
    const faster = (/** @type {number} */ axis) => (fortranOrder ? shape.slice(0, axis) : shape.slice(axis + 1));
    const axes = shape.map((size, axis) => ({ size, stride: faster(axis).reduce((a, b) => a * b, 1) }));
    return axes.filter(({ size }) => size > 1);
}

/**
 * Samples along some axes, in C order, and for each of a plot's columns, the bounds of all its values.
 * @param {Stored} stored
 * @param {Axis[]} axes
 * @param {Kernels} wasm
 * @param {(fraction: number) => void} onProgress
 */
async function survey(stored, axes, wasm, onProgress) {
    const places = axes.reduce(spread, Float64Array.of(0));
    const samples = new Float64Array(places.length);
    const [length] = stored.flat().shape;
    const [low, high, odd] = [Infinity, -Infinity, 0].map((x) => new Float64Array(Math.min(length, WIDTH)).fill(x));
    for await (const { start, end, result } of stream(wasm.reals, [stored.flat()], { rows: 1 << 22 })) {
        wasm.survey(result, start, length, low, high, odd);
        for (let at = 0; at < places.length; at++) {
            if (places[at] >= start && places[at] < end) samples[at] = result.data[places[at] - start];
        }
        onProgress(end / length);
    }
    return { samples, low, high, odd };
}

/**
 * The places in the file that are shown along an axis, from each of these.
 * @param {Float64Array} starts
 * @param {Axis} axis
 */
function spread(starts, { size, stride }) {
    const count = Math.min(size, SIDE);
    const index = (/** @type {number} */ at) => Math.floor(((at % count) * size) / count);
    return new Float64Array(starts.length * count).map((_, at) => starts[Math.floor(at / count)] + index(at) * stride);
}

/**
 * @param {Survey} bins
 * @param {(values: Float64Array) => Float32Array} levels
 */
function plotter({ low, high, odd }, levels) {
    const columns = Array.from({ length: WIDTH }, (_, x) => Math.floor((x * low.length) / WIDTH));
    const before = (/** @type {number} */ x) => columns[odd[columns[x - 1]] === 0 && !odd[columns[x]] ? x - 1 : x];
    // A column reaches to the one before it, so that the line is whole.
    const from = levels(Float64Array.from(columns, (bin, x) => Math.min(low[bin], high[before(x)])));
    const to = levels(Float64Array.from(columns, (bin, x) => Math.max(high[bin], low[before(x)])));
    const gaps = columns.map((bin) => odd[bin] > 0);
    const rows = Float32Array.from({ length: HEIGHT }, (_, y) => 1.02 - (1.04 * y) / (HEIGHT - 1));
    return (/** @type {Engine} */ kernels) => kernels.plot({ data: rows, shape: [HEIGHT, 1] }, from, to, gaps);
}
