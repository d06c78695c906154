// The formulas of a shader's launches, which docs/shaders.md defines.

/** @type {Record<string, (left: number, right: number) => number>} */
const FORMULA_OPERATORS = {
    "+": (left, right) => left + right,
    "-": (left, right) => left - right,
    "*": (left, right) => left * right,
    "/": (left, right) => Math.floor(left / Math.max(right, 1)),
    min: Math.min,
    max: Math.max,
    log(left, base) {
        let times = 0;
        for (let power = 1; power < left; power *= base) times++;
        return times;
    },
};

/**
 * @param {string} formula
 * @param {number} positions
 * @param {readonly number[]} sizes Of the core dimensions.
 */
export function formulaValue(formula, positions, sizes) {
    /** @type {number[]} */
    const stack = [];
    for (const word of formula.split(" ")) {
        const [left, right] = word in FORMULA_OPERATORS ? stack.splice(-2) : [];
        if (right !== undefined) stack.push(FORMULA_OPERATORS[word](left, right));
        else
            stack.push(
                word === "positions" ? positions : word[0] === "d" ? sizes[Number(word.slice(1))] : Number(word),
            );
    }
    return stack[0];
}
