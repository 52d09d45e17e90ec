// Finds the genes that the reader names.

/** @typedef {{genes: Set<number>, missing: string[], parts: string[]}} Found */

/** A network's genes by their names in lower case. An Ensembl ID also goes without its version. */
const indexOfNames = remembered((/** @type {Network} */ net) => {
    /** @type {Map<string, number[]>} */
    const index = new Map();
    report.names.forEach((name, gene) => {
        if (!net.holds(gene)) return;
        const key = searchKey(name);
        if (!index.get(key)?.push(gene)) index.set(key, [gene]);
    });
    return index;
});

/** @param {string} name */
const searchKey = (name) => name.trim().toLowerCase().replace(/^(ens[a-z]+\d+)\.\d+$/, "$1");

/** Names may themselves hold commas or spaces, so a piece is split only if it is no name.
 *  @param {string} text @param {Map<string, number[]>} index @param {RegExp[]} breaks
 *  @returns {string[]} */
function termsOf(text, index, breaks = [/[\r\n\t]/, /[,;]/, /\s/]) {
    const term = text.trim(), bare = term.replace(/^(["'])([^"']*)\1$/, "$2");
    if (index.has(searchKey(term))) return [term];
    if (index.has(searchKey(bare)) || !breaks.length) return bare ? [bare] : [];
    return term.split(breaks[0]).flatMap((piece) => termsOf(piece, index, breaks.slice(1)));
}

/** A whole name finds that gene alone. Among a few typed terms, any other finds the names that
 *  contain it; a pasted list means whole names.
 *  @param {Network} net @param {string} query @returns {Found | null} null for an empty search */
function findGenes(net, query) {
    if (!query.trim()) return null;
    const MOST_TYPED = 10, index = indexOfNames(net), terms = [...new Set(termsOf(query, index))];
    const isTyped = terms.length <= MOST_TYPED && !/[\n\t]/.test(query.trim());
    /** @type {Found} */
    const found = {genes: new Set(), missing: [], parts: []};
    for (const term of terms) {
        const key = searchKey(term), alike = index.get(key) ?? [];
        const same = alike.filter((gene) => report.names[gene] === term);
        const genes = same.length ? same : [...alike];
        if (!alike.length && isTyped)
            for (const [name, holders] of index) if (name.includes(key)) genes.push(...holders);
        if (!alike.length) (genes.length ? found.parts : found.missing).push(term);
        for (const gene of genes) found.genes.add(gene);
    }
    return found;
}

/** @param {Network} net @param {Found} found */
function searchInWords(net, {genes, missing, parts}) {
    const MOST = 50, alone = [...genes].filter((gene) => !net.hasEdge[gene]);
    const {held, cut, perGene} = net.result;
    return [
        missing.length ? `Not found ${held ? "in this result" : "among the edges on this page"}: ` +
                         `${listed(missing, MOST)}.` : "",
        parts.length ? `Found only as part of a name: ${listed(parts, MOST)}.` : "",
        alone.length ? `In the result, but with no edge${cut && !perGene ? " on this page" : ""}: ` +
                       `${listed(alone.map((gene) => report.names[gene]), MOST)}.` : "",
    ].filter(Boolean).join(" ");
}

/** @param {number} gene */
function searchFor(gene) {
    view.choose({genes: report.names[gene]});
    // The picture above the tables has changed in height.
    document.activeElement?.closest("td")?.scrollIntoView({block: "nearest"});
}
