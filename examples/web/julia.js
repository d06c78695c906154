// A Julia set, and the part of it that is in view.

/** @import { Engine } from "./main.js" */

export const [WIDTH, HEIGHT] = [960, 640];

export class Julia {
    centre = { x: 0, y: 0 };
    pixel = 3.3 / WIDTH;
    aspect = WIDTH / HEIGHT;
    kind = "julia";
    range = "";
    odd = "";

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
        return `c = ${re.toFixed(4)} ${im < 0 ? "−" : "+"} ${Math.abs(im).toFixed(4)}i. Drag to move, and scroll or pinch to zoom.`;
    }

    /** @param {Engine} kernels */
    paint(kernels) {
        const x = Float32Array.from({ length: WIDTH }, (_, at) => this.centre.x + (at - WIDTH / 2) * this.pixel);
        const y = Float32Array.from({ length: HEIGHT }, (_, at) => this.centre.y + (at - HEIGHT / 2) * this.pixel);
        return kernels.julia(x, { data: y, shape: [HEIGHT, 1] }, this.c, this.limit.valueAsNumber);
    }

    /**
     * Zooms, and takes what is at one place to another. They are counted in pixels from the centre.
     * @param {{ x: number, y: number }} from
     * @param {{ x: number, y: number }} to
     * @param {number} zoom
     */
    move(from, to, zoom) {
        // float32 has no finer detail than this.
        const pixel = Math.min(Math.max(this.pixel / zoom, 1e-7), 0.02);
        this.centre.x += from.x * this.pixel - to.x * pixel;
        this.centre.y += from.y * this.pixel - to.y * pixel;
        this.pixel = pixel;
    }
}
