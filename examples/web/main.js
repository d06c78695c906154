// Connects the page's controls to the scenes, and times each frame.

import { backend, load, loadGpu } from "./build/picture.js";
import { Julia, WIDTH, heatMap } from "./scenes.js";

/** @typedef {Julia | Awaited<ReturnType<typeof heatMap>>} Scene */

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ query) => /** @type {HTMLInputElement} */ (document.querySelector(query));
const canvas = /** @type {HTMLCanvasElement} */ (element("picture"));
const report = (/** @type {unknown} */ error) => (element("error").textContent = String(error));
addEventListener("unhandledrejection", (event) => report(event.reason));
addEventListener("error", (event) => report(event.message));

const wasm = await load();
element("wasm-note").textContent = `${backend(wasm) === "relaxed" ? "relaxed " : ""}SIMD`;
/** @type {Awaited<ReturnType<typeof loadGpu>> | undefined} */
let gpu;
loadGpu().then(
    (kernels) => {
        gpu = kernels;
        input("[value=gpu]").disabled = false;
        element("gpu-note").textContent = "a compute shader";
    },
    (error) => (element("gpu-note").textContent = error.message),
);

let julia = new Julia(input("#angle"), input("#limit"));
/** @type {Scene} */
let scene = julia;
/** @type {Record<string, number[]>} */
let times = {};
let [isStale, isDrawing] = [false, false];

/** Changes that come during a frame are all drawn by the next one. */
async function redraw() {
    isStale = true;
    if (isDrawing) return;
    isDrawing = true;
    try {
        while (isStale) {
            await new Promise(requestAnimationFrame);
            isStale = false;
            await draw();
        }
    } finally {
        isDrawing = false;
    }
}

async function draw() {
    const [engine, { caption }, started] = [input("[name=engine]:checked").value, scene, performance.now()];
    const { data, shape } = await scene.paint(engine === "gpu" && gpu ? gpu : wasm);
    times[engine] = [performance.now() - started, ...(times[engine] ?? [])].slice(0, 5);
    // The first frame also pays for compiling, so time a second.
    isStale ||= times[engine].length === 1;
    const sorted = [...times[engine]].sort((a, b) => a - b);
    element(`${engine}-time`).textContent = `${sorted[(sorted.length - 1) >> 1].toFixed(1)} ms`;

    [canvas.height, canvas.width] = shape;
    const pixels = new Uint8ClampedArray(/** @type {ArrayBuffer} */ (data.buffer));
    canvas.getContext("2d")?.putImageData(new ImageData(pixels, canvas.width), 0, 0);
    canvas.classList.toggle("table", scene !== julia);
    element("caption").textContent = caption;
}

/** @param {Scene} next */
function show(next) {
    if (next !== scene) {
        times = {};
        element("wasm-time").textContent = element("gpu-time").textContent = "–";
    }
    scene = next;
    report("");
    redraw();
}

/** @param {File | undefined} file */
async function showFile(file) {
    if (file) show(await heatMap(file, wasm));
}

for (const engine of document.getElementsByName("engine")) engine.oninput = redraw;
element("julia").oninput = () => show(julia);
element("reset").onclick = () => show((julia = new Julia(input("#angle"), input("#limit"))));
input("#file").onchange = () => showFile(input("#file").files?.[0]);

canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons || scene !== julia) return;
    const step = (julia.pixel * WIDTH) / canvas.clientWidth;
    julia.centre = { x: julia.centre.x - event.movementX * step, y: julia.centre.y - event.movementY * step };
    redraw();
});
canvas.addEventListener("wheel", (event) => {
    if (scene !== julia) return;
    event.preventDefault();
    const scale = WIDTH / canvas.clientWidth;
    const [x, y] = [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
    julia.zoom(1.002 ** event.deltaY, x * scale, y * scale);
    redraw();
});

document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    showFile(event.dataTransfer?.files[0]);
};

redraw();
