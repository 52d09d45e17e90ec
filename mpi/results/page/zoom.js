// Zooms and pans an SVG picture, by buttons, wheel, dragging and keys.

class Zoom {
    /** @param {HTMLElement} svg */
    constructor(svg) {
        this.svg = svg;
        this.whole = {x: 0, y: 0, width: 1, height: 1};
        /** The scale, and the centre's place as shares of the whole. */
        this.at = [1, 0.5, 0.5];
        /** How far the pointer has moved since it went down, or -1 if it is up. */
        this.dragged = -1;
        // The wheel scrolls the page until the reader turns to the picture.
        svg.addEventListener("wheel", (event) => {
            if (!event.ctrlKey && !event.metaKey && document.activeElement !== svg) return;
            event.preventDefault();
            const frame = svg.getBoundingClientRect();
            this.scaleBy(Math.exp(-Math.max(-0.25, Math.min(0.25, event.deltaY / (event.deltaMode ? 12 : 200)))),
                         (event.clientX - frame.left) / frame.width, (event.clientY - frame.top) / frame.height);
        }, {passive: false});
        svg.addEventListener("keydown", (event) => this.press(event));
        this.listenToDrags();
    }

    listenToDrags() {
        const SLIP = 4, svg = this.svg;
        let last = [0, 0];
        svg.addEventListener("pointerdown", (event) => {
            last = [event.clientX, event.clientY];
            this.dragged = event.button === 0 ? 0 : -1;
        });
        svg.addEventListener("pointermove", (event) => {
            if (this.dragged < 0 || !event.buttons || !event.isPrimary) return;
            const dx = last[0] - event.clientX, dy = last[1] - event.clientY;
            last = [event.clientX, event.clientY];
            this.dragged += Math.hypot(dx, dy);
            // Once the pointer is captured, its click no longer reaches a gene.
            if (this.dragged > SLIP) svg.setPointerCapture(event.pointerId);
            this.moveBy(dx / svg.clientWidth, dy / svg.clientHeight);
        });
        svg.addEventListener("pointerup", () => (this.dragged = -1));
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        /** @type {Record<string, (() => void) | undefined>} */
        const actions = {
            "+": () => this.scaleBy(1.5), "=": () => this.scaleBy(1.5), "-": () => this.scaleBy(1 / 1.5),
            0: () => this.reset(),
            ArrowLeft: () => this.moveBy(-0.1, 0), ArrowRight: () => this.moveBy(0.1, 0),
            ArrowUp: () => this.moveBy(0, -0.1), ArrowDown: () => this.moveBy(0, 0.1)};
        if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        actions[event.key]?.();
    }

    /** The point at these shares of the frame stays where it is.
     *  @param {number} factor @param {number} across @param {number} down */
    scaleBy(factor, across = 0.5, down = 0.5) {
        const [old, x, y] = this.at, scale = Math.max(0.5, Math.min(8, old * factor));
        const shift = 1 / old - 1 / scale;
        this.goTo([scale, x + (across - 0.5) * shift, y + (down - 0.5) * shift]);
    }

    /** @param {number} across @param {number} down shares of the frame */
    moveBy(across, down) {
        const [scale, x, y] = this.at;
        this.goTo([scale, ...[x + across / scale, y + down / scale].map((c) => Math.max(0, Math.min(1, c)))]);
    }

    reset() {
        view.note({zoom: null});
        this.show();
    }

    /** @param {number[]} at */
    goTo(at) {
        view.note({zoom: at.map((value) => rounded(value, 5)).join("_")});
        this.show();
    }

    show() {
        const chosen = (view.get("zoom") ?? "").split("_").map(Number), {x, y, width, height} = this.whole;
        this.at = chosen.length === 3 && chosen[0] > 0 && chosen.every(Number.isFinite) ? chosen : [1, 0.5, 0.5];
        const [scale, across, down] = this.at;
        this.svg.setAttribute("viewBox", [x + (across - 0.5 / scale) * width, y + (down - 0.5 / scale) * height,
                                          width / scale, height / scale].join(" "));
        this.svg.classList.toggle("zoomed", scale > 1);
    }
}
