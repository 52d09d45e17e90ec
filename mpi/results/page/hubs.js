// Genes by their partners, and regulators by their targets, among the edges of the overview.

/** @typedef {{gene: number, partners: number, total: number}} Hub
 *  @typedef {{gene: number, targets: number[], positive: number, negative: number}} Regulon */

/** In a comparison, genes go by how much their edges change.
 *  @param {Network} net @param {number[]} edges @returns {Hub[]} */
function hubsOf(net, edges) {
    const partners = new Uint32Array(report.names.length), total = new Float64Array(partners.length);
    const change = isComparison(net) && net.column("change");
    for (const ends of [net.source, net.target])
        for (const edge of edges) {
            partners[ends[edge]]++;
            total[ends[edge]] += change ? Math.abs(change[edge]) : net.score[edge];
        }
    const hubs = [];
    for (let gene = 0; gene < partners.length; gene++)
        if (partners[gene]) hubs.push({gene, partners: partners[gene], total: total[gene]});
    return hubs.sort((a, b) => (change ? 0 : b.partners - a.partners) || b.total - a.total);
}

/** @param {Network} net @returns {Column<Hub>[]} */
const hubColumns = (net) => [
    geneColumn("Gene", (hub) => hub.gene),
    numberColumn("Partners", (hub) => hub.partners, counted),
    numberColumn(`Total ${isComparison(net) ? "change" : net.scoreName.toLowerCase()}`, (hub) => hub.total),
];

/** A target is at the head of an arrow. Two listed regulators whose edge has none count each other.
 *  @param {Network} net @param {number[]} edges best first @returns {Regulon[]} */
function regulonsOf(net, edges) {
    /** @type {Map<number, Regulon>} */
    const regulons = new Map();
    /** @param {number} gene @param {number} target @param {number} sign */
    const add = (gene, target, sign) => {
        const regulon = regulons.get(gene) ?? {gene, targets: [], positive: 0, negative: 0};
        if (regulon.targets.push(target) === 1) regulons.set(gene, regulon);
        regulon.positive += Number(sign > 0);
        regulon.negative += Number(sign < 0);
    };
    for (const edge of edges) {
        const source = net.source[edge], target = net.target[edge];
        if (net.isOriented(edge) || net.regulates[source]) add(source, target, net.sign(edge));
        if (!net.isOriented(edge) && net.regulates[target]) add(target, source, net.sign(edge));
    }
    return [...regulons.values()].sort((a, b) => b.targets.length - a.targets.length);
}

/** @param {Network} net @returns {Column<Regulon>[]} */
function regulonColumns(net) {
    /** @type {Column<Regulon>[]} */
    const signs = [numberColumn("Positive", (regulon) => regulon.positive, counted),
                   numberColumn("Negative", (regulon) => regulon.negative, counted)];
    return [
        geneColumn("Regulator", (regulon) => regulon.gene),
        numberColumn("Targets", (regulon) => regulon.targets.length, counted),
        ...(net.hasSigns ? signs : []),
        {heading: "Best targets", kind: "list", key: (regulon) => sortingNameOf(regulon.targets[0]),
         show: (regulon) => listed(regulon.targets.map((gene) => report.names[gene]), 6)},
    ];
}

/** @param {Network} net @param {Regulon[]} regulons */
function saveRegulons(net, regulons) {
    saveTable(`${net.result.label}_regulons.gmt`, [], regulons,
              ({gene, targets}) => [fieldOf(gene), "grapnel", ...targets.map(fieldOf)].join("\t"));
}
