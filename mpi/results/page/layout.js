// Places labelled boxes so that joined ones lie close, none overlap, and all fit a given width.

/** @typedef {{gene: number, text: string, x: number, y: number, width: number}} Box */

const BOX_HEIGHT = 19, BOX_GAP = 12, EDGE_LENGTH = 72, USUAL_HEIGHT = 720;

/** The room that a box needs for its edges to be followed.
 *  @param {number} width */
const roomFor = (width) => 3.2 * (width + BOX_GAP) * (BOX_HEIGHT + BOX_GAP);

/** Steps between every two boxes; boxes with no path between them count as far apart.
 *  @param {number} count @param {number[][]} joins */
function distances(count, joins) {
    /** @type {number[][]} */
    const neighbours = Array.from({length: count}, () => []);
    for (const [a, b] of joins) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    return neighbours.map((_, start) => {
        /** @type {number[]} */
        const steps = new Array(count).fill(Infinity), queue = [start];
        steps[start] = 0;
        for (const box of queue)
            for (const next of neighbours[box])
                if (steps[next] === Infinity) {
                    steps[next] = steps[box] + 1;
                    queue.push(next);
                }
        return steps;
    });
}

/** Lowers the stress pair by pair, in ever smaller moves. Unconnected parts only repel when close,
 *  and a weak pull keeps them together.
 *  @param {Box[]} boxes @param {number[][]} steps */
function relax(boxes, steps) {
    const ROUNDS = 90;
    for (let round = 0; round < ROUNDS; round++) {
        const rate = 30 * 0.001 ** (round / ROUNDS);
        boxes.forEach((a, i) => {
            for (let j = 0; j < i; j++) {
                const b = boxes[j], dx = a.x - b.x, dy = a.y - b.y, apart = steps[i][j] === Infinity;
                const length = Math.sqrt(dx * dx + dy * dy) || 1, hops = apart ? 1.2 : steps[i][j];
                if (apart && length > hops * EDGE_LENGTH) continue;
                const move = Math.min(1, rate / hops ** 2) * (1 - hops * EDGE_LENGTH / length) / 2;
                a.x -= move * dx;
                a.y -= move * dy;
                b.x += move * dx;
                b.y += move * dy;
            }
            a.x *= 1 - 0.005 * Math.min(1, rate);
            a.y *= 1 - 0.015 * Math.min(1, rate);
        });
    }
}

/** Stretches the boxes' places over the room that they need, centred on 0, 0.
 *  @param {Box[]} boxes @param {number} joins how many @param {number} width */
function spread(boxes, joins, width) {
    if (width < 560) for (const box of boxes) [box.x, box.y] = [box.y, box.x];
    const xs = boxes.map((box) => box.x), ys = boxes.map((box) => box.y);
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    const wide = Math.max(...xs) - left + 1, high = Math.max(...ys) - top + 1;
    const usual = boxes.reduce((sum, box) => sum + box.width, 0) / boxes.length;
    const room = Math.min(width * USUAL_HEIGHT, Math.max(boxes.length, 1.2 * joins) * roomFor(usual));
    const stretch = 1 + usual / 100;
    const growth = Math.max(1, Math.sqrt(room / (wide * high * stretch)));
    const across = Math.min(Math.min(growth, 4) * stretch, (width - usual) / wide);
    const down = Math.min(4, Math.max(0.9, room / (wide * across * high)));
    for (const box of boxes) {
        box.x = (box.x - left - wide / 2) * across;
        box.y = (box.y - top - high / 2) * down;
    }
}

/** Puts each box, from the centre outwards, on the nearest free spot of a spiral around its place.
 *  @param {Box[]} boxes @param {number} width */
function separate(boxes, width) {
    /** @type {Box[]} */
    const placed = [];
    for (const box of [...boxes].sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y))) {
        const {x, y} = box, reach = Math.max(0, width - box.width) / 2;
        /** @param {Box} other */
        const touches = (other) => Math.abs(box.y - other.y) < BOX_HEIGHT + BOX_GAP &&
                                   Math.abs(box.x - other.x) < (box.width + other.width) / 2 + BOX_GAP;
        for (let turn = 0; turn === 0 || placed.some(touches); turn++) {
            box.x = Math.max(-reach, Math.min(reach, x + 4 * Math.sqrt(turn) * Math.cos(2.4 * turn)));
            box.y = y + 4 * Math.sqrt(turn) * Math.sin(2.4 * turn);
        }
        placed.push(box);
    }
}

/** @param {Box[]} boxes @param {number[][]} joins pairs of boxes @param {number} width */
function layOut(boxes, joins, width) {
    boxes.forEach((box, i) => {
        box.x = 37 * Math.sqrt(i + 1) * Math.cos(2.4 * i);
        box.y = 25 * Math.sqrt(i + 1) * Math.sin(2.4 * i);
    });
    relax(boxes, distances(boxes.length, joins));
    spread(boxes, joins.length, width);
    separate(boxes, width);
}

/** The point at a share of the way along a parabola, whose middle lies `bend` to one side.
 *  @param {Box} from @param {Box} to @param {number} bend @param {number} share */
function along(from, to, bend, share) {
    const dx = to.x - from.x, dy = to.y - from.y;
    const aside = 4 * share * (1 - share) * bend / Math.sqrt(dx * dx + dy * dy);
    return [from.x + share * dx - aside * dy, from.y + share * dy + aside * dx];
}

/** @param {Box} box @param {number[]} point @param {number} margin */
const covers = (box, point, margin) => Math.abs(point[0] - box.x) < box.width / 2 + margin &&
                                       Math.abs(point[1] - box.y) < BOX_HEIGHT / 2 + margin;

/** A line behind a third gene would seem to end there, so it bends if that clears the way. Returns
 *  its points at steps of 2 pixels, up to the border of the second box.
 *  @param {Box} from @param {Box} to @param {Box[]} boxes */
function route(from, to, boxes) {
    const BENDS = [0, 8, -8, 16, -16, 26, -26], length = Math.hypot(to.x - from.x, to.y - from.y);
    /** @param {number} bend @param {number} step */
    const arc = (bend, step) => Array.from({length: Math.ceil(length / step)},
                                           (_, i) => along(from, to, bend, i * step / length));
    const near = boxes.filter((box) => box !== from && box !== to &&
        Math.abs((box.x - from.x) * (to.y - from.y) - (box.y - from.y) * (to.x - from.x)) / length <
            box.width / 2 + 40);
    const bend = BENDS.find(
        (one) => !arc(one, 9).some((point) => near.some((box) => covers(box, point, 2)))) ?? 0;
    return {points: arc(bend, 2).filter((point) => !covers(to, point, -1)), isStraight: bend === 0};
}
