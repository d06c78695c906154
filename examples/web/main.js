// Connects the page's controls to the scenes, and times each frame.

import { openArray } from "./array.js";
import { backend, load, loadGpu } from "./build/picture.js";
import { Julia, WIDTH } from "./julia.js";

/**
 * @typedef {import("./build/picture.js").Kernels | import("./build/picture.js").GpuKernels} Engine
 * @typedef {Julia | Awaited<ReturnType<typeof openArray>>} Scene
 */

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ query) => /** @type {HTMLInputElement} */ (document.querySelector(query));
const canvas = /** @type {HTMLCanvasElement} */ (element("picture"));
const progress = /** @type {HTMLProgressElement} */ (element("progress"));
const report = (/** @type {string} */ message) => (element("error").textContent = message);
addEventListener("unhandledrejection", (event) => report(event.reason.message));
addEventListener("error", (event) => report(event.error?.message ?? event.message));
element("error").onclick = () => report("");

const wasm = await load();
element("wasm-note").textContent = `${backend(wasm) === "relaxed" ? "relaxed " : ""}SIMD`;
/** @type {Record<string, Engine>} */
const engines = { wasm };
loadGpu().then(
    (kernels) => {
        engines.gpu = kernels;
        input("[value=gpu]").disabled = false;
        element("gpu-note").textContent = "a compute shader";
    },
    (error) => (element("gpu-note").textContent = error.message),
);

let julia = new Julia(input("#angle"), input("#limit"));
/** @type {Scene} */
let scene = julia;
let reading = new AbortController();
let [isStale, isDrawing] = [false, false];
/** An engine's first frame of each kind also pays for compiling. */
const compiled = new Set();

/** Changes that come during a frame are all drawn by the next one. */
async function redraw() {
    isStale = true;
    if (isDrawing) return;
    isDrawing = true;
    try {
        while (isStale) {
            await new Promise(requestAnimationFrame);
            isStale = false;
            await draw(scene, input("[name=engine]:checked").value);
        }
    } finally {
        isDrawing = false;
    }
}

/**
 * @param {Scene} drawn
 * @param {string} engine
 */
async function draw(drawn, engine) {
    const [{ kind, caption, aspect, range, odd }, started] = [drawn, performance.now()];
    const { data, shape } = await drawn.paint(engines[engine]);
    isStale ||= !compiled.has(engine + kind);
    compiled.add(engine + kind);
    if (!isStale) element(`${engine}-time`).textContent = `${(performance.now() - started).toFixed(1)} ms`;

    [canvas.height, canvas.width] = shape;
    const pixels = new Uint8ClampedArray(/** @type {ArrayBuffer} */ (data.buffer));
    canvas.getContext("2d")?.putImageData(new ImageData(pixels, canvas.width), 0, 0);
    canvas.style.setProperty("--aspect", String(aspect));
    element("scene").className = kind;
    for (const [id, text] of Object.entries({ caption, range, odd })) element(id).textContent = text;
}

/** Whatever the user asked for last wins over a file that is still being read. */
function stopReading() {
    reading.abort();
    progress.hidden = true;
    report("");
}

/**
 * Draws another picture, whose times are not yet known.
 * @param {Scene} next
 */
function show(next) {
    stopReading();
    scene = next;
    element("wasm-time").textContent = element("gpu-time").textContent = "–";
    redraw();
}

/** @param {File | undefined} file */
async function showFile(file) {
    if (!file) return;
    stopReading();
    const { signal } = (reading = new AbortController());
    Object.assign(progress, { hidden: false, value: 0 });
    try {
        const array = await openArray(file, wasm, (fraction) => {
            signal.throwIfAborted();
            progress.value = fraction;
        });
        signal.throwIfAborted();
        show(array);
        scrollTo(0, 0);
    } catch (error) {
        if (signal.aborted) return;
        stopReading();
        throw error;
    }
}

for (const engine of document.getElementsByName("engine")) engine.oninput = redraw;
element("julia").oninput = () => show(julia);
element("reset").onclick = () => show((julia = new Julia(input("#angle"), input("#limit"))));
input("#file").onchange = () => {
    showFile(input("#file").files?.[0]);
    // Otherwise choosing the same file again would be no change.
    input("#file").value = "";
};

/** Where an event is, in the picture's pixels from its centre. */
const place = (/** @type {MouseEvent} */ { offsetX, offsetY }) => ({
    x: ((offsetX - canvas.clientWidth / 2) * WIDTH) / canvas.clientWidth,
    y: ((offsetY - canvas.clientHeight / 2) * WIDTH) / canvas.clientWidth,
});

/** @type {Map<number, ReturnType<typeof place>>} */
const pointers = new Map();

/** The middle of the first two fingers, and their distance. One finger counts twice. */
function grip() {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) || 1 };
}

canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
});
canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId) || scene !== julia) return;
    const before = grip();
    pointers.set(event.pointerId, place(event));
    julia.move(before, grip(), grip().span / before.span);
    show(julia);
});
canvas.addEventListener("wheel", (event) => {
    if (scene !== julia) return;
    event.preventDefault();
    julia.move(place(event), place(event), 1.002 ** -event.deltaY);
    show(julia);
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
