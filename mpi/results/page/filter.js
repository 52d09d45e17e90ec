// Which edges are shown, and the controls that choose them.

/**
 * @typedef {object} Choice
 * @property {number[]} edges best first
 * @property {number} least the threshold
 * @property {number} below edges that only the threshold keeps out
 * @property {number} barred those that a bound on a column keeps out
 * @property {number} beyond those that only "best N" keeps out
 */

/** Columns that get a bound, and whether it is an upper one. A column of 0 and 1 gets yes or no. */
const BOUNDS = new Map([["q_value", true], ["support", false]]);

/** Scores of different results are on different scales, so each has a threshold of its own.
 *  @param {Network} net */
const thresholdKey = (net) => `least.${net.index}`;

/** A value passes if it does as it is shown, so typing what the table says keeps that row.
 *  @param {number} value @param {number} least */
const reaches = (value, least) =>
    value >= least || (value >= least - Math.abs(least) / 1000 && Number(rounded(value)) >= least);

/** A comparison lists every pair unless told, but only the significant ones differ.
 *  @param {Network} net @param {string} key */
const boundOf = (net, key) => view.get(key) ?? (key === "only.q_value" && isComparison(net) ? USUAL_FDR : "");

/** @param {Network} net @returns {((edge: number) => boolean)[]} */
function columnTests(net) {
    return net.columns.flatMap(({name, values, isFlag}) => {
        const wanted = parseFloat(boundOf(net, `only.${name}`)), way = BOUNDS.get(name) ? -1 : 1;
        if (Number.isNaN(wanted)) return [];
        return (edge) => (isFlag ? values[edge] === wanted : reaches(way * values[edge], way * wanted));
    });
}

/** @param {Network} net @param {number} rank from 1 */
function scoreAt(net, rank) {
    return Number(rounded(net.score[Math.min(rank, net.result.ranked) - 1] ?? -Infinity));
}

/** Until the reader sets one, a threshold gives an overview, unless that hides all edges of a gene that
 *  was asked for.
 *  @param {Network} net @param {number[]} matching @param {Set<number> | undefined} genes */
function thresholdOf(net, matching, genes) {
    const typed = view.get(thresholdKey(net));
    if (typed !== null) return typed === "" || Number.isNaN(Number(typed)) ? -Infinity : Number(typed);
    const isLikely = net.isProbability && reaches(net.score[0], 0.5);
    const usual = isLikely ? 0.5 : scoreAt(net, Math.ceil(1.5 * net.result.genes));
    if (bestCount() < Infinity || isComparison(net) || !reaches(net.score[matching[0]], usual))
        return -Infinity;
    const unseen = new Set(genes);
    for (let i = 0; i < matching.length && unseen.size; i++) {
        const isFirst = [net.source, net.target].filter((ends) => unseen.delete(ends[matching[i]])).length;
        if (isFirst && !reaches(net.score[matching[i]], usual)) return -Infinity;
    }
    return usual;
}

function bestCount() {
    const typed = Math.floor(Number(view.get("top")));
    return typed >= 1 ? typed : Infinity;
}

/** The edges that are on the page only for their genes' sake show only in a search.
 *  @param {Network} net @param {Set<number> | undefined} genes @returns {Choice} */
function chooseEdges(net, genes) {
    const tests = columnTests(net), matching = [], isWanted = new Uint8Array(report.names.length);
    for (const gene of genes ?? []) isWanted[gene] = 1;
    let barred = 0;
    for (let edge = 0, end = genes ? net.count : net.result.ranked; edge < end; edge++) {
        if (genes && !isWanted[net.source[edge]] && !isWanted[net.target[edge]]) continue;
        if (!tests.length || tests.every((passes) => passes(edge))) matching.push(edge);
        else barred++;
    }
    const least = thresholdOf(net, matching, genes);
    let passing = 0;
    while (passing < matching.length && reaches(net.score[matching[passing]], least)) passing++;
    const edges = matching.slice(0, Math.min(passing, bestCount()));
    return {edges, least, barred, below: matching.length - passing, beyond: passing - edges.length};
}

/** Makes the arrow keys move a number by a step that suits it, within its range.
 *  @param {HTMLInputElement} input @param {() => {step: number, from: number}} scale */
function stepByKeys(input, scale) {
    input.addEventListener("keydown", (event) => {
        const way = event.key === "ArrowUp" ? 1 : event.key === "ArrowDown" ? -1 : 0;
        if (!way) return;
        event.preventDefault();
        const {step, from} = scale(), steps = (input.value ? input.valueAsNumber : from) / step;
        const next = way * (Math.floor(way * steps + 1e-6) + 1) * step;
        input.value = rounded(Math.max(Number(input.min || -Infinity),
                                       Math.min(Number(input.max || Infinity), next)), 9);
        input.dispatchEvent(new Event("input"));
    });
}

/** @param {Network} net */
function thresholdScale(net) {
    const from = scoreAt(net, Infinity), range = scoreAt(net, 1) - from;
    const step = range > 0 && range < Infinity ? 10 ** Math.floor(Math.log10(range / 10)) : 0.1;
    return net.isProbability ? {step: 0.05, from: 0} : {step, from: Number.isFinite(from) ? from : 0};
}

/** @param {{name: string, isFlag: boolean}} column */
function columnControl({name, isFlag}) {
    const input = isFlag ? document.createElement("select") : document.createElement("input");
    if (input instanceof HTMLSelectElement) {
        input.append(new Option("either", ""), new Option("yes", "1"), new Option("no", "0"));
    } else {
        Object.assign(input, {type: "number", step: "any", min: "0", max: "1"});
        stepByKeys(input, () => ({step: BOUNDS.get(name) ? 0.01 : 0.05, from: 0}));
    }
    input.name = `only.${name}`;
    input.addEventListener(isFlag ? "change" : "input",
                           () => view.choose({[input.name]: input.value}, input.name));
    const bound = isFlag ? "" : BOUNDS.get(name) ? " at most" : " at least";
    return element("label", `${headingOf(name)}${bound} `, input);
}

/** @param {Network} net */
function makeControls(net) {
    byId("threshold-name").textContent = net.scoreName;
    Object.assign(field("threshold"), net.isProbability ? {min: "0", max: "1"} : {min: "", max: ""});
    byId("column-controls").replaceChildren(
        ...net.columns.filter(({name, isFlag}) => isFlag || BOUNDS.has(name)).map(columnControl));
}

/** The slider moves through the ranks on a log scale.
 *  @param {Network} net @param {number} least */
function fillControls(net, least) {
    const query = view.get("genes") ?? "";
    fillField(field("search"), query);
    byId("search").setAttribute("rows", String(Math.min(4, query.split("\n").length)));
    fillField(field("top"), view.get("top") ?? "");
    fillField(field("threshold"), view.get(thresholdKey(net)) ?? (Number.isFinite(least) ? String(least) : ""));
    for (const input of byId("column-controls").querySelectorAll("input, select")) {
        const control = /** @type {HTMLInputElement} */ (input);
        fillField(control, boundOf(net, control.name));
    }
    if (view.lastControl === "slider") return;
    const failing = net.score.findIndex((score) => !reaches(score, least));
    field("slider").valueAsNumber =
        Math.min(1, Math.log((failing < 0 ? net.count : failing) || 1) / Math.log(net.result.ranked) || 0);
}

/** @param {() => Network} shown */
function listenToControls(shown) {
    /** @param {string} id @param {(value: string) => Record<string, string | null>} changes */
    const on = (id, changes) =>
        byId(id).addEventListener("input", () => view.choose(changes(field(id).value), id));
    on("search", (text) => ({genes: text || null}));
    on("top", (text) => ({top: text || null}));
    on("threshold", (text) => ({[thresholdKey(shown())]: text}));
    on("slider", (text) => {
        const least = scoreAt(shown(), Math.round(shown().result.ranked ** Number(text)));
        return {[thresholdKey(shown())]: Number.isFinite(least) ? String(least) : ""};
    });
    stepByKeys(field("threshold"), () => thresholdScale(shown()));
    // A browser lays out thousands of lines slowly, so a long column goes in as a row.
    byId("search").addEventListener("paste", (event) => {
        const lines = event.clipboardData?.getData("text").split(/[\r\n]+/) ?? [], search = field("search");
        if (lines.length < 200) return;
        event.preventDefault();
        search.setRangeText(lines.join("\t"), search.selectionStart ?? 0, search.selectionEnd ?? 0, "end");
        search.dispatchEvent(new Event("input"));
    });
    byId("search").addEventListener("keydown", (event) => {
        if (event.key !== "Enter" || event.shiftKey || field("search").value.includes("\n")) return;
        event.preventDefault();
        view.lastControl = "";
    });
    byId("reset").addEventListener("click", () => view.choose(Object.fromEntries(
        [...view.choices.keys()].filter((key) => key !== "result").map((key) => [key, null]))));
}
