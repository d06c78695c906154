// Files by name, in place of a filesystem.

import { KernelError, blame } from "./errors.js";
import { NPY_MAGIC, readNpyHeader } from "./npy.js";
import { Reader } from "./reader.js";
import { readSafetensorsHeader } from "./safetensors.js";
import { toSource } from "./sources.js";
import { StoredArray } from "./stored.js";

/**
 * @import { Source } from "./sources.js"
 * @import { Files as DeclaredFiles } from "./types.js"
 */

/** @implements {DeclaredFiles} */
export class Files {
    /** @type {Map<string, { source: Source, header?: ReturnType<typeof readHeader> }>} */
    #files = new Map();

    /**
     * @param {string} name
     * @param {unknown} source
     */
    register(name, source) {
        try {
            this.#files.set(name, { source: toSource(source) });
        } catch (error) {
            throw blame(name, error);
        }
    }

    /** @param {string} name */
    unregister(name) {
        this.#files.delete(name);
    }

    /** @param {string} name */
    async list(name) {
        return [...(await this.#header(name)).contents.keys()];
    }

    /**
     * @param {string} name
     * @param {string} [array]
     */
    async open(name, array) {
        const { reader, contents } = await this.#header(name);
        const names = [...contents.keys()];
        const layout = array === undefined && names.length !== 1 ? undefined : contents.get(array ?? names[0]);
        if (layout) return new StoredArray(reader, layout());
        const problem = array === undefined ? "name an array" : `there is no array \`${array}\``;
        const held = contents.has("") ? "one array, with no name" : nameList(names, "no arrays");
        throw new KernelError("NotFound", `${name}: ${problem}; it holds ${held}`);
    }

    /**
     * @param {string} name
     * @param {string} [array]
     */
    async load(name, array) {
        return (await this.open(name, array)).read();
    }

    /**
     * Read once, unless that fails.
     * @param {string} name
     */
    #header(name) {
        const file = this.#files.get(name);
        if (!file) {
            const known = nameList([...this.#files.keys()], "none");
            throw new KernelError("NotFound", `no file is registered as \`${name}\`; the files are: ${known}`);
        }
        return (file.header ??= readHeader(name, file.source).catch((error) => {
            file.header = undefined;
            throw error;
        }));
    }
}

/**
 * @param {string} name
 * @param {Source} source
 */
async function readHeader(name, source) {
    const reader = await Reader.open(name, source);
    if (reader.size === 0) throw reader.error("the file is empty");
    const prefix = await reader.read(0, Math.min(reader.size, 12), "the signature");
    const signature = String.fromCharCode(...prefix);
    if (signature.startsWith(NPY_MAGIC)) return { reader, contents: await readNpyHeader(reader, prefix) };
    if (signature[8] === "{") return { reader, contents: await readSafetensorsHeader(reader, prefix) };
    throw reader.error("this is not a .npy or safetensors file");
}

/**
 * @param {string[]} names
 * @param {string} empty
 */
function nameList(names, empty) {
    const quoted = names.slice(0, 12).map((name) => `\`${name}\``);
    return (
        (quoted.join(", ") || empty) + (names.length > quoted.length ? ` and ${names.length - quoted.length} more` : "")
    );
}
