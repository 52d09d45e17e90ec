// The result shown, beside the others: networks of other groups of samples, or of other methods.

const MOST_PEERS = 48, MOST_PEER_COLUMNS = 12;
const hasPeers = report.results.length > 1 && report.results.length <= MOST_PEERS;
/** The column of the sample table whose groups the results are, or "". */
const groupedBy = report.results.every(({record}) => record?.by === report.results[0].record?.by &&
                                                     record?.level !== undefined)
    ? String(report.results[0]?.record?.by ?? "") : "";

/** Chains a network's edges by the lower of their two genes. -1 ends a chain. */
const chainsOf = remembered((/** @type {Network} */ net) => {
    const first = new Int32Array(report.names.length).fill(-1), next = new Int32Array(net.count);
    for (let edge = 0; edge < net.count; edge++) {
        const lower = Math.min(net.source[edge], net.target[edge]);
        next[edge] = first[lower];
        first[lower] = edge;
    }
    return {first, next};
});

/** For each edge of a network, the same pair's edge in another, or -1. */
const twinsOf = remembered((/** @type {Network} */ net) => remembered((/** @type {Network} */ other) => {
    const twins = new Int32Array(net.count), own = chainsOf(net), theirs = chainsOf(other);
    const byPartner = new Int32Array(report.names.length).fill(-1);
    for (let gene = 0; gene < byPartner.length; gene++) {
        for (let edge = theirs.first[gene]; edge >= 0; edge = theirs.next[edge])
            byPartner[other.source[edge] + other.target[edge] - gene] = edge;
        for (let edge = own.first[gene]; edge >= 0; edge = own.next[edge]) {
            const twin = byPartner[net.source[edge] + net.target[edge] - gene];
            twins[edge] = twin >= 0 && Math.min(other.source[twin], other.target[twin]) === gene ? twin : -1;
        }
    }
    return twins;
}));

/** @param {number} index */
const nameOfResult = (index) =>
    (groupedBy ? String(report.results[index].record?.level) : report.results[index].label);

const canShowPeerScores = hasPeers && report.results.length <= MOST_PEER_COLUMNS + 1;
const showsPeerScores = () => canShowPeerScores && (view.get("peers") ?? (groupedBy && "1")) === "1";

/** A pair that is not on the page may only have been too weak for it, and is shown as such.
 *  @param {Network} net @returns {Column<number>[]} */
function peerScoreColumns(net) {
    if (!showsPeerScores()) return [];
    return ranking.filter((index) => index !== net.index).map(networkAt).map((other) => {
        const twins = twinsOf(net)(other), {cut, ranked, held} = other.result;
        const bound = !cut ? "no edge" : ranked ? `≤${scoreAt(other, Infinity)}` : "?";
        /** @param {number} edge */
        const lacking = (edge) =>
            (held && !(other.holds(net.source[edge]) && other.holds(net.target[edge])) ? "no gene" : bound);
        return {heading: `In ${nameOfResult(other.index)}`, kind: "number",
                key: (edge) => other.score[twins[edge]] ?? -Infinity,
                show: (edge) => (twins[edge] < 0 ? lacking(edge) : rounded(other.score[twins[edge]]))};
    });
}

/** @param {Network} net @param {number} count @returns {Column<number>[]} */
function peerColumns(net, count) {
    /** @param {number} index */
    const best = (index) => Array.from({length: Math.min(count, report.results[index].ranked)}, (_, i) => i);
    const shared = remembered((/** @type {number} */ index) => {
        const end = Math.min(count, report.results[index].ranked);
        return twinsOf(net)(networkAt(index)).subarray(0, count)
            .reduce((sum, twin) => sum + Number(twin >= 0 && twin < end), 0);
    });
    const hubs = remembered((/** @type {number} */ index) =>
        hubsOf(networkAt(index), best(index)).slice(0, 5).map(({gene}) => report.names[gene]).join(", "));
    return [
        {heading: groupedBy || "Result", kind: "name", key: (index) => sortingName(nameOfResult(index)),
         show: (index) => button(nameOfResult(index), () => view.choose({result: String(index)}))},
        numberColumn("Samples", (index) => Number(report.results[index].record?.n_samples), counted),
        numberColumn("Genes", (index) => report.results[index].genes, counted),
        numberColumn("Shared", shared, counted),
        {heading: "Hubs", kind: "list", key: hubs, show: hubs},
    ];
}

/** @param {Network} net @param {Table<number>} table @param {number} overview its number of edges */
function showPeers(net, table, overview) {
    const MOST_COMPARED = 5000, count = Math.min(overview, MOST_COMPARED);
    byId("peer-section").hidden = !hasPeers;
    byId("peer-scores").hidden = !canShowPeerScores;
    field("peers").checked = showsPeerScores();
    if (!hasPeers) return;
    byId("peer-heading").textContent = groupedBy ? `Networks by ${groupedBy}` : "Side by side";
    byId("peer-note").textContent =
        `Among each one's best ${plural(count, "edge")}: how many it shares with ` +
        `${nameOfResult(net.index)}, and the genes with most partners.` +
        (groupedBy ? " Networks inferred apart differ mostly by chance, the more so in small groups; " +
                     "grapnel compare tests which edges really differ." : "");
    table.show(peerColumns(net, count), ranking);
}
