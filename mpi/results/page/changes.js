// A result of `compare`, whose edges are pairs that differ between groups of samples.

const STRENGTH = "strength_", USUAL_FDR = "0.05";

/** @param {Network} net */
const strengthsOf = (net) => net.columns.filter(({name}) => name.startsWith(STRENGTH));
/** @param {Network} net */
const isComparison = (net) => Boolean(net.column("change") && net.column("q_value")) && strengthsOf(net).length > 1;
/** @param {{name: string}} column */
const groupOf = ({name}) => name.slice(STRENGTH.length);

/** Of two groups, marks the pairs that are more strongly correlated in the first. */
const strongerSide = remembered((/** @type {Network} */ net) => {
    const [first, second, third] = strengthsOf(net);
    if (third) return undefined;
    return {values: first.values.map((value, edge) => Number(Math.abs(value) > Math.abs(second.values[edge]))),
            yes: `stronger in ${groupOf(first)}`, no: `stronger in ${groupOf(second)}`};
});

/** A change is one group's strength less the mean of the others', which tells the group.
 *  @param {Network} net @returns {Column<number>[]} */
function changedGroupColumn(net) {
    if (!isComparison(net)) return [];
    const strengths = strengthsOf(net), change = net.column("change") ?? [];
    /** @param {number} edge */
    const show = (edge) => {
        const known = strengths.filter(({values}) => !Number.isNaN(values[edge]));
        const sum = known.reduce((total, {values}) => total + values[edge], 0);
        const misses = known.map(({values}) =>
            Math.abs(values[edge] - (sum - values[edge]) / (known.length - 1) - change[edge]));
        const group = known[misses.indexOf(Math.min(...misses))];
        return group ? groupOf(group) : "";
    };
    return [{heading: "In", key: show, show,
             hint: "The group whose correlation, less the mean of the others', is the change"}];
}
