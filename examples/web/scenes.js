// The two pictures. A scene's `paint` takes either engine's kernels, and gives the pixels.

import { Files } from "./build/picture.js";

export const [WIDTH, HEIGHT] = [960, 640];

export class Julia {
    centre = { x: 0, y: 0 };
    pixel = 3.3 / WIDTH;

    /**
     * @param {HTMLInputElement} angle
     * @param {HTMLInputElement} limit
     */
    constructor(angle, limit) {
        this.angle = angle;
        this.limit = limit;
    }

    /** Just outside the Mandelbrot set's main cardioid, where Julia sets are richest. */
    get c() {
        const [t, r] = [this.angle.valueAsNumber, 0.507];
        return { re: r * Math.cos(t) - r * r * Math.cos(2 * t), im: r * Math.sin(t) - r * r * Math.sin(2 * t) };
    }

    get caption() {
        const { re, im } = this.c;
        return `c = ${re.toFixed(4)} ${im < 0 ? "−" : "+"} ${Math.abs(im).toFixed(4)}i. Drag to move, and scroll to zoom.`;
    }

    /** @param {import("./build/picture.js").Kernels | import("./build/picture.js").GpuKernels} kernels */
    paint(kernels) {
        const x = Float32Array.from({ length: WIDTH }, (_, at) => this.centre.x + (at - WIDTH / 2) * this.pixel);
        const y = Float32Array.from({ length: HEIGHT }, (_, at) => this.centre.y + (at - HEIGHT / 2) * this.pixel);
        return kernels.julia(x, { data: y, shape: [HEIGHT, 1] }, this.c, this.limit.valueAsNumber);
    }

    /**
     * Keeps the point that is this many pixels from the centre where it is.
     * @param {number} factor
     * @param {number} x
     * @param {number} y
     */
    zoom(factor, x, y) {
        // float32 has no finer detail than this.
        const pixel = Math.min(Math.max(this.pixel * factor, 1e-7), 0.02);
        this.centre = { x: this.centre.x + x * (this.pixel - pixel), y: this.centre.y + y * (this.pixel - pixel) };
        this.pixel = pixel;
    }
}

/**
 * A file of any size: at most a picture's worth of rows is read from it.
 * @param {File} file
 * @param {import("./build/picture.js").Kernels} wasm
 */
export async function heatMap(file, wasm) {
    const files = new Files();
    files.register(file.name, file);
    const stored = await files.open(file.name);
    if (stored.shape.includes(0)) throw new Error(`${file.name}: the array is empty`);
    const rows = stored.shape[0] ?? 1;
    const isSmall = rows <= HEIGHT || file.size < 16 << 20;
    const chosen = Array.from({ length: HEIGHT }, (_, at) => Math.floor((at * rows) / HEIGHT));
    const { data, shape, dtype } = await (isSmall ? stored.read() : stored.rows(chosen));

    // WebGPU has no float64, so this step always runs in WebAssembly.
    const levels = wasm.levels({ data, dtype }).data;
    const sampled = shrunk(levels, shape.length > 1 ? shape[0] : 1);
    return {
        caption: `${file.name}: ${[...stored.shape, dtype].join(" * ")}`,
        /** @param {import("./build/picture.js").Kernels | import("./build/picture.js").GpuKernels} kernels */
        paint: (kernels) => kernels.heat(sampled),
    };
}

/**
 * Evenly spaced rows and columns, so that the picture fits a canvas.
 * @param {Float32Array} values
 * @param {number} rows
 */
function shrunk(values, rows) {
    const columns = values.length / rows;
    const [height, width] = [Math.min(rows, HEIGHT), Math.min(columns, WIDTH)];
    const data = Float32Array.from({ length: height * width }, (_, at) => {
        const row = Math.floor((Math.floor(at / width) * rows) / height);
        return values[row * columns + Math.floor(((at % width) * columns) / width)];
    });
    return { data, shape: [height, width] };
}
