// The picture of the best edges shown. Its look is in attributes, so that a saved copy keeps it.

const MOST_DRAWN_EDGES = 250, MOST_DRAWN_GENES = 100, MARGIN = 14, NARROWEST = 240;
const FONT = "Helvetica, Arial, sans-serif", INK = "#1a1a1a";
const SIGN_COLOURS = ["#d55e00", "#777777", "#0072b2"], MARK_COLOUR = "#a6e3cf";
const SIGN_WORDS = ["negative", "", "positive"];

const ruler = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d"));
ruler.font = `12px ${FONT}`;

/** Names that differ mostly do so at their ends, so a long one loses its middle. */
const labelOf = remembered((/** @type {number} */ gene) => {
    const LONGEST = 32, letters = [...report.names[gene]];
    const text = letters.length <= LONGEST
        ? letters.join("") : `${letters.slice(0, 15).join("")}…${letters.slice(-16).join("")}`;
    return {text, width: ruler.measureText(text).width + 10};
});

/** As many of the best edges as leave room to read their genes at full size.
 *  @param {Network} net @param {number[]} edges @param {number} width */
function legiblePart(net, edges, width) {
    const genes = new Set(), part = [];
    let room = width * USUAL_HEIGHT;
    for (const edge of edges.slice(0, MOST_DRAWN_EDGES)) {
        for (const gene of [net.source[edge], net.target[edge]].filter((one) => !genes.has(one))) {
            room -= roomFor(labelOf(gene).width);
            genes.add(gene);
        }
        if (part.length && (room < 0 || genes.size > MOST_DRAWN_GENES)) break;
        part.push(edge);
    }
    return part;
}

/** The first column of yes and no, such as `known`, is marked in the picture.
 *  @param {Network} net */
function markedColumn(net) {
    if (isComparison(net)) return strongerSide(net);
    const column = net.columns.find(({name, isFlag}) => isFlag && name !== "settled");
    if (column?.name === "known") return {...column, yes: "known", no: "new"};
    return column && {...column, yes: `marked “${column.name}”`, no: "not"};
}

/** @param {number[][]} points */
const pointList = (points) => points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");

/** @param {Network} net @param {number} edge @param {ReturnType<route>} way @param {number} width */
function drawEdge(net, edge, {points, isStraight}, width) {
    const oriented = net.isOriented(edge), sign = net.sign(edge), colour = SIGN_COLOURS[sign + 1];
    const last = Math.max(0, points.length - 1 - (oriented ? Math.round(3 + width / 2) : 0));
    const line = pointList(points.filter((_, i) => i === last || (i < last && (isStraight ? !i : i % 5 === 0))));
    const drawn = shape("g", {class: `edge ${SIGN_WORDS[sign + 1]}`, fill: "none"},
                        shape("title", {}, edgeInWords(net, edge)));
    if (net.column("settled")?.[edge] === 0) drawn.setAttribute("opacity", "0.45");
    if (markedColumn(net)?.values[edge])
        drawn.append(shape("path", {d: `M${line}`, stroke: MARK_COLOUR, "stroke-width": width + 6}));
    drawn.append(shape("polyline", {points: line, stroke: colour, "stroke-width": width.toFixed(2),
                                    "stroke-dasharray": sign < 0 ? "6 3" : "none"}));
    const [tipX, tipY] = points[points.length - 1], [x, y] = points[last];
    const dx = 0.45 * (tipX - x), dy = 0.45 * (tipY - y);
    const head = pointList([[tipX, tipY], [x - dy, y + dx], [x + dy, y - dx]]);
    if (oriented) drawn.append(shape("polygon", {points: head, fill: colour}));
    return drawn;
}

/** @param {Box} box @param {boolean} regulates @param {boolean} isFound */
function drawGene(box, regulates, isFound) {
    const drawn = shape("g",
        {class: `gene${regulates ? " regulator" : ""}${isFound ? " found" : ""}`,
         transform: `translate(${pointList([[box.x, box.y]])})`},
        shape("title", {}, report.names[box.gene]),
        shape("rect", {x: -box.width / 2, y: -BOX_HEIGHT / 2, width: box.width, height: BOX_HEIGHT,
                       rx: regulates ? 0 : 6, fill: regulates ? "#f7ef9b" : "#ffffff",
                       stroke: regulates || isFound ? INK : "#777777", "stroke-width": isFound ? 2.5 : 1}),
        shape("text", {y: 4.2, fill: INK, "text-anchor": "middle"}, box.text));
    drawn.addEventListener("click", () => searchFor(box.gene));
    return drawn;
}

/** @param {Network} net @param {number[]} edges */
function legendOf(net, edges) {
    const marked = markedColumn(net), settled = net.column("settled");
    return [
        isComparison(net) ? "Thicker edges differ more surely between the groups."
                          : `Thicker edges ${net.isProbability ? "are more probable" : "score higher"}.`,
        edges.some((edge) => net.sign(edge)) ? "Solid blue is positive, dashed orange negative." : "",
        net.result.directed || edges.some((edge) => net.isOriented(edge))
            ? "Arrows are drawn only where the direction is clear." : "",
        edges.some((edge) => settled?.[edge] === 0) ? "Faint edges have not settled." : "",
        edges.some((edge) => marked?.values[edge]) ? `Edges on a green band are ${marked?.yes}.` : "",
        edges.some((edge) => net.regulates[net.source[edge]]) ? "Yellow boxes are regulators." : "",
    ].filter(Boolean);
}

class Picture {
    constructor() {
        this.svg = byId("view");
        this.zoom = new Zoom(this.svg);
        this.subject = "";
        /** @type {string[]} */ this.legend = [];
        byId("zoom-in").addEventListener("click", () => this.zoom.scaleBy(1.5));
        byId("zoom-out").addEventListener("click", () => this.zoom.scaleBy(1 / 1.5));
        byId("zoom-reset").addEventListener("click", () => this.zoom.reset());
    }

    /** Returns how many of the edges it draws.
     *  @param {Network} net @param {number[]} chosen best first @param {Set<number> | undefined} found */
    show(net, chosen, found) {
        byId("picture").hidden = !chosen.length;
        const width = Math.max(NARROWEST, byId("picture").clientWidth), edges = legiblePart(net, chosen, width);
        const genes = [...new Set(edges.flatMap((edge) => [net.source[edge], net.target[edge]]))];
        const subject = [net.index, width, edges, genes.filter((gene) => found?.has(gene))].join(" ");
        if (subject !== this.subject) this.draw(net, edges, genes, found, width);
        this.subject = subject;
        this.zoom.show();
        return edges.length;
    }

    /** @param {Network} net @param {number[]} edges @param {number[]} genes
     *  @param {Set<number> | undefined} found @param {number} width */
    draw(net, edges, genes, found, width) {
        if (!edges.length) return this.svg.replaceChildren();
        const boxes = genes.map((gene) => ({gene, ...labelOf(gene), x: 0, y: 0}));
        const joins = edges.map((edge) => [net.source[edge], net.target[edge]].map((gene) => genes.indexOf(gene)));
        layOut(boxes, joins, width - 2 * MARGIN);
        const weakest = net.score[edges[edges.length - 1]], range = net.score[edges[0]] - weakest;
        const lines = edges.map((edge, i) => drawEdge(net, edge, route(boxes[joins[i][0]], boxes[joins[i][1]], boxes),
                                                      1 + 2.5 * ((net.score[edge] - weakest) / range || 0)));
        this.svg.replaceChildren(shape("g", {"font-family": FONT, "font-size": 12}, ...lines.reverse(),
            ...boxes.map((box) => drawGene(box, Boolean(net.regulates[box.gene]), Boolean(found?.has(box.gene))))));
        const top = Math.min(...boxes.map((box) => box.y)) - 2 * MARGIN;
        const height = Math.max(...boxes.map((box) => box.y)) + 2 * MARGIN - top;
        const frame = Math.max(height, 200);
        this.zoom.whole = {x: -width / 2, y: top - (frame - height) / 2, width, height: frame};
        this.svg.style.height = `${frame}px`;
        this.legend = legendOf(net, edges);
        byId("legend").textContent = this.legend.join(" ");
    }

    /** The whole picture, however it is zoomed, above its legend.
     *  @param {string} name */
    save(name) {
        const LINE = 16, {x, y, width, height} = this.zoom.whole;
        const frame = {x, y, width, height: height + LINE * (this.legend.length + 1)};
        saveFigure(name, shape("svg",
            {width, height: frame.height, viewBox: Object.values(frame).join(" "), "font-family": FONT},
            shape("rect", {...frame, fill: "#ffffff"}),
            ...[...this.svg.children].map((part) => part.cloneNode(true)),
            ...this.legend.map((line, i) => shape("text",
                {x: x + MARGIN, y: y + height + LINE * (i + 1), "font-size": 11, fill: "#555555"}, line))));
    }
}
