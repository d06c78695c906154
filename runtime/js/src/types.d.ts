/** The typed array that holds each dtype. A half is its bits, and a complex number is two floats. */
export interface ElementsOf {
    bool: Uint8Array;
    int8: Int8Array;
    uint8: Uint8Array;
    int16: Int16Array;
    uint16: Uint16Array;
    int32: Int32Array;
    uint32: Uint32Array;
    int64: BigInt64Array;
    uint64: BigUint64Array;
    float16: Uint16Array;
    bfloat16: Uint16Array;
    float32: Float32Array;
    float64: Float64Array;
    complex64: Float32Array;
    complex128: Float64Array;
}

export type DType = keyof ElementsOf;
export type Elements = ElementsOf[DType];

/** An array in C order. */
export interface Dense<D extends DType = DType> {
    readonly data: ElementsOf[D];
    readonly shape: readonly number[];
    readonly dtype: D;
}

/** A result of a size that only the body knows: an array, or under outer dimensions, lists with one for each position. */
export type Ragged<A = Dense> = A | Ragged<A>[];

/** An array in the module's memory. Take `data` anew after any call: a view ends when the memory grows. */
export interface Resident<D extends DType = DType> extends Dense<D> {
    free(): void;
}

/** An array on a GPU. */
export interface GpuArray<D extends DType = DType> {
    readonly shape: readonly number[];
    readonly dtype: D;
    /** A copy, as it is after the calls made so far. */
    read(): Promise<Dense<D>>;
    free(): void;
}

/** An array in a registered file, of which only the header has been read. */
export interface Stored {
    readonly shape: readonly number[];
    readonly dtype: DType;
    /** Whether the first index changes fastest in the file. */
    readonly fortranOrder: boolean;
    /** The same elements as a stored vector, in the order of the file. */
    flat(): Stored;
    read(): Promise<Dense>;
    /** The rows from `start` up to `end`, which are by default the first row and the end of the array. */
    slice(start?: number, end?: number): Promise<Dense>;
    /** These rows, in this order. No other is fetched. */
    rows(indices: Iterable<number | bigint>): Promise<Dense>;
}

/** A number matches any dtype of its kind or a higher kind that holds it. */
export type Scalar = number | bigint | boolean | { re: number; im: number };
export type Literal = Scalar | readonly Literal[];

/** What a kernel can write to. The shape defaults to a vector's, and the dtype to the typed array's own. */
export type Output = ArrayBufferView | { data: ArrayBufferView; shape?: readonly number[]; dtype?: DType };
export type Input = Output | Literal;
export type GpuOutput = Output | GpuArray;
export type GpuInput = Input | GpuArray;

export interface CallOptions<O = Output> {
    /** Where to write the result, or each result. `null` leaves one for the call to allocate. */
    out?: O | readonly (O | null)[];
    /** The sizes of dimensions that appear only in results. */
    sizes?: Record<string, number>;
    /** Allocates results in the module's memory or on the GPU. Release them with `free`. */
    keep?: boolean;
}

export interface StreamOptions {
    out?: CallOptions["out"];
    sizes?: CallOptions["sizes"];
    /** The rows in a piece. By default, those that take 8 MiB. */
    rows?: number;
}

export interface LoadOptions {
    /** The module, if it is not beside this file. A string is a URL relative to the page, or in Node to this file. */
    wasm?: string | URL | Response | BufferSource | WebAssembly.Module;
    /** By default `relaxed` where the engine fuses a multiply-add, and `simd128` elsewhere. */
    variant?: "simd128" | "relaxed";
}

export interface GpuOptions {
    powerPreference?: "low-power" | "high-performance";
}

/** What `load` gives has this type besides its kernels. */
export interface OnWasm {
    readonly [Symbol.toStringTag]: "WebAssembly";
}

/** What `loadGpu` gives has this type besides its kernels. */
export interface OnGpu {
    readonly [Symbol.toStringTag]: "WebGPU";
}

export type ErrorKind =
    | "Table"
    | "NotFound"
    | "Argument"
    | "Type"
    | "Shape"
    | "Overlap"
    | "Backend"
    | "Memory"
    | "Assertion"
    | "Index"
    | "Value"
    | "Overflow"
    | "Io";

/** Why a call, a load or a read failed. */
export class KernelError extends Error {
    private constructor();
    kind: ErrorKind;
    /** Where the kernel's body failed, if it did. `source` is the text of that line. */
    location: { file: string; line: number; column: number; source: string } | undefined;
}

/** Files by name. Each is a .npy or a safetensors file, whatever it is called. */
export class Files {
    /** A buffer is moved here. A `Blob` or an address stays outside, and is read by range. */
    register(name: string, source: ArrayBuffer | Uint8Array | Blob | URL | Request | string): void;
    unregister(name: string): void;
    /** The names of a safetensors file's arrays. A .npy file has one, called "". */
    list(name: string): Promise<string[]>;
    /** Reads only the header. `array` can be left out where the file has one. */
    open(name: string, array?: string): Promise<Stored>;
    load(name: string, array?: string): Promise<Dense>;
}

/** Copies an array to where these kernels run, for use in many calls. */
export function keep(kernels: OnWasm, array: Input): Resident;
export function keep(kernels: OnGpu, array: Input): GpuArray;

/** Makes an array where these kernels run. */
export function zeros<D extends DType>(kernels: OnWasm, dtype: D, shape: readonly number[]): Resident<D>;
export function zeros<D extends DType>(kernels: OnGpu, dtype: D, shape: readonly number[]): GpuArray<D>;

/** What runs these kernels: `simd128`, `relaxed` or `webgpu`. */
export function backend(kernels: OnWasm | OnGpu): "simd128" | "relaxed" | "webgpu";

/** Calls a kernel on successive rows of its first outer dimension, reading only those rows of stored arrays. */
export function stream<R>(
    kernel: (...parameters: never[]) => R,
    parameters: readonly (GpuInput | Stored)[],
    options?: StreamOptions,
): AsyncGenerator<{ start: number; end: number; result: Awaited<R> }, void>;
