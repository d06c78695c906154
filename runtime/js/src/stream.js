// Runs a kernel over stored arrays, a piece of the first outer dimension at a time.

import { hasRows, planCall } from "./call.js";
import { hasSums } from "./description.js";
import { newBytes } from "./dtypes.js";
import { KernelError, blame, checkOptions, valueText } from "./errors.js";
import { KERNEL_OF_FUNCTION } from "./library.js";
import { rowsOf, toOperand } from "./operands.js";
import { StoredArray } from "./stored.js";

/**
 * @import { Call } from "./call.js"
 * @import { Operand } from "./operands.js"
 * @import { StreamOptions } from "./types.js"
 */

const PIECE_BYTES = 8 << 20;

/**
 * @param {object} kernelFunction
 * @param {readonly unknown[]} parameters
 * @param {StreamOptions} [options]
 */
export async function* stream(kernelFunction, parameters, options = {}) {
    const { kernel, device } = KERNEL_OF_FUNCTION.get(kernelFunction) ?? {};
    if (!kernel || !device || !Array.isArray(parameters)) {
        throw new KernelError("Argument", "stream takes a kernel of this module and a list of its parameters");
    }
    try {
        checkOptions(options, ["out", "sizes", "rows"]);
        const call = planCall(kernel, parameters, options, true);
        const [rows, step] = [call.shape[0], pieceRows(call, options.rows)];
        const readPiece = await pieceReader(call, step);
        let pending = rows > 0 ? readPiece(0) : undefined;
        for (let start = 0; pending; start += step) {
            const [end, fetched] = [Math.min(rows, start + step), await pending];
            // The next piece arrives while this one is worked on. Its failure waits for its turn, if that comes.
            pending = end < rows ? readPiece(end) : undefined;
            pending?.catch(() => {});
            const operands = call.operands.map((planned, at) => {
                const whole = fetched[at] ?? refreshed(planned, call.values[at]);
                return hasRows(call, at) && whole.shape[0] !== end - start ? rowsOf(whole, start, end) : whole;
            });
            const piece = { ...call, values: [], operands, shape: [end - start, ...call.shape.slice(1)] };
            yield { start, end, result: await device.run(piece, false) };
        }
    } catch (error) {
        throw blame(kernel.name, error);
    }
}

/**
 * @param {Call} call
 * @param {number | undefined} given
 */
function pieceRows(call, given) {
    if (call.shape.length === 0) throw new KernelError("Shape", "the call has no outer dimension to stream over");
    if (hasSums(call.kernel))
        throw new KernelError("Argument", "its gradients are sums over all rows, so it cannot stream");
    if (call.stale.size > 0)
        throw new KernelError("Overlap", "an output overlaps an input, which a stream cannot copy");
    if (given !== undefined && !(Number.isInteger(given) && given > 0)) {
        throw new KernelError("Argument", `\`rows\` is ${valueText(given)}, not a positive integer`);
    }
    const bytes = call.operands.reduce((sum, own, at) => sum + (hasRows(call, at) ? own.bytes : 0), 0);
    const fitting = bytes > 0 ? Math.ceil((PIECE_BYTES / bytes) * call.shape[0]) : Infinity;
    return Math.min(given ?? fitting, call.shape[0]);
}

/**
 * Gives a function that reads the stored arrays for the piece that starts at a row. Those that every piece shares are
 * read once, and the others take turns between two buffers.
 * @param {Call} call
 * @param {number} step
 * @returns {Promise<(start: number) => Promise<(Operand | undefined)[]>>}
 */
async function pieceReader(call, step) {
    const rows = call.shape[0];
    const readers = call.values.map(async (stored, at) => {
        if (!(stored instanceof StoredArray)) return undefined;
        if (!hasRows(call, at)) {
            const whole = toOperand(await stored.read());
            return async () => whole;
        }
        const rooms = [0, 1].map(() => newBytes((call.operands[at].bytes / (rows || 1)) * step));
        return async (/** @type {number} */ start) =>
            toOperand(await stored.slice(start, Math.min(rows, start + step), rooms[(start / step) % 2]));
    });
    const ready = await Promise.all(readers);
    return (start) => Promise.all(ready.map((read) => read?.(start)));
}

/**
 * An array in the module's memory has a new view once that has grown, and any array may have been freed meanwhile.
 * @param {Operand} planned
 * @param {unknown} value
 */
function refreshed(planned, value) {
    const isArray = ArrayBuffer.isView(value) || "data" in Object(value) || planned.block;
    return isArray ? toOperand(value) : planned;
}
