// Errors, and the phrases that their messages share with the Rust runtime's.

/**
 * @import { Fault } from "./description.js"
 * @import { ErrorKind } from "./types.js"
 */

/** Why a call, a load or a read failed. */
export class KernelError extends Error {
    /**
     * @param {ErrorKind} kind
     * @param {string} message
     * @param {ErrorOptions} [options]
     */
    constructor(kind, message, options) {
        super(message, options);
        this.name = "KernelError";
        this.kind = kind;
        /**
         * Where the kernel's body failed, if it did. `source` is the text of that line.
         * @type {{ file: string, line: number, column: number, source: string } | undefined}
         */
        this.location = undefined;
    }
}

/**
 * @param {Fault} fault
 * @param {ArrayLike<bigint | number>} details The numbers that its message quotes.
 */
export function faultError({ kind, message, file, line, column, source }, details) {
    /** @type {(match: string, at: string) => string} */
    const quote = (_, at) => String(at === "u" ? BigInt.asUintN(64, BigInt(details[0])) : details[Number(at)]);
    const text = kind === "Assertion" ? message : message.replace(/\{([01u])\}/g, quote);
    const error = new KernelError(kind, `${file}:${line}:${column}: ${text}\n    ${source.trim()}`);
    error.location = { file, line, column, source };
    return error;
}

/**
 * Says whose failure an error is, unless it has a place in the source.
 * @param {string} subject
 * @param {unknown} error
 */
export function blame(subject, error) {
    if (!(error instanceof KernelError) || error.location) return error;
    return new KernelError(error.kind, `${subject}: ${error.message}`, "cause" in error ? { cause: error.cause } : {});
}

/**
 * An error for what the platform threw.
 * @param {ErrorKind} kind
 * @param {string} what
 * @param {unknown} cause
 */
export function causedBy(kind, what, cause) {
    return new KernelError(kind, `${what}: ${cause instanceof Error ? cause.message : cause}`, { cause });
}

/**
 * Refuses a misspelt option, which would otherwise be ignored.
 * @param {unknown} options
 * @param {string[]} known
 */
export function checkOptions(options, known) {
    if (!isRecord(options)) throw new KernelError("Argument", `the options are ${valueText(options)}, not an object`);
    for (const key in options) {
        if (!known.includes(key)) {
            throw new KernelError("Argument", `there is no option \`${key}\`; the options are ${known.join(", ")}`);
        }
    }
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isRecord(value) {
    return Object.prototype.toString.call(value) === "[object Object]";
}

/**
 * What a misplaced value is.
 * @param {unknown} value
 */
export function valueText(value) {
    if (typeof value === "string") return `the string ${JSON.stringify(value.slice(0, 40))}`;
    if (typeof value === "bigint") return `${value}n`;
    if (Object(value) !== value) return String(value);
    const type = Object.prototype.toString.call(value).slice(8, -1);
    return `${/^[AEIO]/.test(type) ? "an" : "a"} ${type}`;
}

/**
 * As Python shows a shape.
 * @param {readonly number[]} shape
 */
export function shapeText(shape) {
    return `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
