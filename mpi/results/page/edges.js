// The table of edges, and what is said of them.

/** A column that is not listed goes by its own name.
 *  @type {Map<string, string[]>} */
const COLUMN_WORDS = new Map([
    ["forward", ["Forward", "The probability of the direction from the gene to its partner"]],
    ["reverse", ["Reverse", "The direction from the partner to the gene, on its own"]],
    ["mc_error", ["Error", "The sampling error of the less certain direction's probability"]],
    ["settled", ["Settled", "Whether the sampler ran for long enough to pin down both directions"]],
    ["q_value", ["q-value", "The false discovery rate at which this edge is kept"]],
    ["support", ["Support", "The share of the resampled networks that hold this edge"]],
    ["change", ["Change", "One group's correlation, less the mean of the others'"]],
    ["effect", ["Effect", "Of the gene on its partner"]],
    ["known", ["Known", "Whether the edge was given as known, or is new"]],
]);

/** @param {string} name */
const headingOf = (name) =>
    COLUMN_WORDS.get(name)?.[0] ?? (name.startsWith(STRENGTH) ? `r in ${groupOf({name})}` : name);
/** @param {Network} net @param {number} edge */
const linkOf = (net, edge) => (net.isOriented(edge) ? "→" : "–");

/** @param {Network} net @returns {Column<number>[]} */
function valueColumns(net) {
    return net.columns.map(({name, values, isFlag}) => {
        /** @param {number} value */
        const format = (value) => (isFlag ? (value ? "yes" : "no")
                                          : name === "mc_error" ? `±${rounded(value, 2)}` : rounded(value));
        return {...numberColumn(headingOf(name), (/** @type {number} */ edge) => values[edge], format),
                hint: COLUMN_WORDS.get(name)?.[1]};
    });
}

/** @param {Network} net @returns {Column<number>[]} */
function edgeColumns(net) {
    /** @param {string} heading @param {(edge: number) => string} show */
    const words = (heading, show) => ({heading, key: show, show});
    return [
        {...numberColumn("Rank", (edge) => edge + 1,
                         (rank) => (rank > net.result.ranked ? `>${net.result.ranked}` : String(rank))),
         kind: "rank"},
        geneColumn("Gene", (edge) => net.source[edge]),
        {...words("Link", (edge) => linkOf(net, edge)), kind: "link", hint: "An arrow only where the direction is clear"},
        geneColumn("Partner", (edge) => net.target[edge]),
        {...numberColumn(net.scoreName, (edge) => net.score[edge]),
         hint: net.result.posterior ? "The probability of an edge in either direction" : ""},
        ...valueColumns(net).flatMap((column) =>
            (column.heading === "Change" ? [column, ...changedGroupColumn(net)] : [column])),
        ...(net.hasSigns ? [words("Sign", (edge) => SIGN_WORDS[net.sign(edge) + 1])] : []),
    ];
}

/** @param {Network} net @param {number} edge */
function edgeInWords(net, edge) {
    const more = valueColumns(net).filter(({show}) => show(edge))
        .map(({heading, show}) => `\n${heading}: ${show(edge)}`);
    return `${report.names[net.source[edge]]} ${linkOf(net, edge)} ${report.names[net.target[edge]]}: ` +
           rounded(net.score[edge]) + more.join("");
}

const fieldOf = remembered((/** @type {number} */ gene) => asField(report.names[gene]));

/** An edge list that grapnel reads back.
 *  @param {Network} net @param {number[]} edges */
function saveEdges(net, edges) {
    const headings = ["source", "target", "score", "directed", ...(net.hasSigns ? ["sign"] : []),
                      ...net.columns.map(({name}) => name), ...(net.hasRegulators ? ["target_is_regulator"] : [])];
    saveTable(`${net.result.label}_edges.tsv`, headings, edges, (edge) => {
        let line = `${fieldOf(net.source[edge])}\t${fieldOf(net.target[edge])}\t` +
                   `${asNumber(net.score[edge])}\t${Number(net.isOriented(edge))}`;
        if (net.hasSigns) line += `\t${net.sign(edge)}`;
        for (const {values} of net.columns) line += `\t${asNumber(values[edge])}`;
        return net.hasRegulators ? `${line}\t${net.regulates[net.target[edge]] ? 1 : 0}` : line;
    });
}

/** @param {Network} net @param {Choice} choice @param {Found | null} found @param {number} drawn */
function choiceInWords(net, {edges, below, barred, beyond}, found, drawn) {
    const {cut, ranked, perGene} = net.result, marked = markedColumn(net);
    const ofMarked = edges.reduce((sum, edge) => sum + (marked?.values[edge] || 0), 0);
    return [
        plural(edges.length, "edge") + (found ? ` of ${plural(found.genes.size, "matching gene")}` : "") +
            (beyond ? `, the best of ${counted(edges.length + beyond)}` : "") +
            (below ? `, and ${counted(below)} more below the threshold.` : "."),
        barred ? `The filters hide ${counted(barred)} more.` : "",
        marked && edges.length ? `${counted(ofMarked)} ${marked.yes}, ${counted(edges.length - ofMarked)} ${marked.no}.` : "",
        drawn < edges.length ? `The best ${drawn} are drawn.` : "",
        cut ? `This page holds only the best ${plural(ranked, "edge")}` +
              (perGene ? `, and for a search each gene's best ${perGene}` : "") +
              `; grapnel export gives the rest.` : "",
    ].filter(Boolean).join(" ");
}
