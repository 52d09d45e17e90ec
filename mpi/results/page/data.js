// The data that grapnel writes into the page. Arrays of numbers come packed, in base 64.

/**
 * @typedef {object} Result
 * @property {string} label
 * @property {string} [path]
 * @property {string} form
 * @property {number} genes
 * @property {boolean} directed
 * @property {boolean} posterior a pair's score is the sum of its directions' probabilities
 * @property {boolean} [converged]
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {Record<string, string | number>} [record]
 * @property {Record<string, (number | null)[]>} [diagnostics]
 * @property {number} [chains]
 * @property {string} [trace] SVG
 * @property {string} [held] a bit for each of the page's names that is one of the result's genes
 * @property {{source: string, target: string, tag: string, score: string}} edges pairs, best first
 * @property {Record<string, string>} columns further values of each pair
 * @property {number} ranked how many of the edges are the result's very best
 * @property {number} perGene the others are there so that each gene has this many of its best
 * @property {boolean} cut the result has further edges
 *
 * @typedef {object} Activity
 * @property {string} label
 * @property {string} [path]
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {Record<string, string | number>} [record]
 * @property {string} [figure] SVG
 * @property {string[]} regulators
 * @property {string[]} groups
 * @property {string} regulator of each row, as are the next three
 * @property {string} group
 * @property {string} effect
 * @property {string} q_value
 * @property {boolean} cut
 *
 * @typedef {object} Report
 * @property {string} version
 * @property {string[]} names the genes of all results
 * @property {Result[]} results
 * @property {Activity[]} activities
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {string} [truth]
 * @property {number} [beta]
 * @property {Record<string, string | number | null>[]} validation one for each result, or none
 * @property {string[]} curves SVG
 */

const ACTIVATES = 1, REPRESSES = 2, ORIENTED = 4, SOURCE_REGULATES = 8, TARGET_REGULATES = 16;
/** Columns that hold amounts, even if all of them happen to be 0 or 1. */
const AMOUNTS = ["forward", "reverse", "mc_error", "q_value", "support", "change", "effect", "lower", "upper"];

/** @type {Report} */
const report = JSON.parse(byId("data").textContent ?? "");

/** @param {string} packed */
function unpack(packed) {
    const text = atob(packed), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return bytes;
}

/** @param {string} packed */
const unpackFloats = (packed) => new Float32Array(unpack(packed).buffer);

/** Genes take 2 bytes each where that is enough.
 *  @param {string} packed @param {number} count */
function unpackGenes(packed, count) {
    const {buffer} = unpack(packed);
    return buffer.byteLength > 2 * count ? new Uint32Array(buffer) : new Uint16Array(buffer);
}

/** Keeps what a function gave for each argument.
 *  @template Key, Value @param {(key: Key) => Value} make @returns {(key: Key) => Value} */
function remembered(make) {
    const made = new Map();
    return (key) => (made.has(key) ? made : made.set(key, make(key))).get(key);
}

/** A result's pairs. An edge is its place in the arrays, and a gene its place in report.names. */
class Network {
    /** @param {number} index */
    constructor(index) {
        const result = report.results[index];
        this.index = index;
        this.result = result;
        this.tag = unpack(result.edges.tag);
        this.count = this.tag.length;
        this.source = unpackGenes(result.edges.source, this.count);
        this.target = unpackGenes(result.edges.target, this.count);
        this.score = unpackFloats(result.edges.score);
        this.columns = Object.entries(result.columns).map(([name, packed]) => {
            const values = unpackFloats(packed);
            const isFlag = !AMOUNTS.includes(name) && !name.startsWith("strength_") &&
                           values.every((value) => !value || value === 1);
            return {name, values, isFlag};
        });
        this.isProbability = result.posterior;
        this.scoreName = this.isProbability ? "Probability" : "Score";
        this.hasSigns = this.tag.some((tag) => tag & (ACTIVATES | REPRESSES));
        this.hasRegulators = this.tag.some((tag) => tag & SOURCE_REGULATES);
        this.hasEdge = new Uint8Array(report.names.length);
        this.regulates = new Uint8Array(report.names.length);
        for (let edge = 0; edge < this.count; edge++) {
            this.hasEdge[this.source[edge]] = this.hasEdge[this.target[edge]] = 1;
            this.regulates[this.source[edge]] = this.tag[edge] & SOURCE_REGULATES;
            this.regulates[this.target[edge]] = this.tag[edge] & TARGET_REGULATES;
        }
        this.held = unpack(result.held ?? "");
    }

    /** @param {number} gene */
    holds(gene) {
        return Boolean(this.hasEdge[gene] || this.held[gene >> 3] >> (gene & 7) & 1);
    }

    /** @param {number} edge */
    isOriented(edge) {
        return Boolean(this.tag[edge] & ORIENTED);
    }

    /** @param {number} edge */
    sign(edge) {
        return this.tag[edge] & ACTIVATES ? 1 : this.tag[edge] & REPRESSES ? -1 : 0;
    }

    /** @param {string} name */
    column(name) {
        return this.columns.find((column) => column.name === name)?.values;
    }
}

const networkAt = remembered((/** @type {number} */ index) => new Network(index));
const sortingNameOf = remembered((/** @type {number} */ gene) => sortingName(report.names[gene]));
