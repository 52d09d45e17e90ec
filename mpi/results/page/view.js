// What the reader has chosen. It lives in the address, so that it survives a reload and Back, and
// can be passed on.

class View {
    constructor() {
        this.choices = new URLSearchParams(location.hash.slice(1));
        /** Changes in a row by one control are one step of the history. */
        this.lastControl = "";
        this.timer = 0;
        this.recentWrites = 0;
        this.onChange = () => {};
        addEventListener("popstate", () => {
            clearTimeout(this.timer);
            this.timer = 0;
            this.choices = new URLSearchParams(location.hash.slice(1));
            this.lastControl = "";
            this.onChange();
        });
    }

    /** @param {string} key */
    get(key) {
        return this.choices.get(key);
    }

    /** Chooses other edges, which resets the zoom and the pages of tables.
     *  @param {Record<string, string | null>} changes @param {string} control "" for a step of its own */
    choose(changes, control = "") {
        const isStep = !control || control !== this.lastControl;
        if (isStep && this.timer) this.write(false);
        for (const key of [...this.choices.keys()])
            if (key === "zoom" || key.startsWith("page.")) this.choices.delete(key);
        this.lastControl = control;
        this.note(changes, isStep);
        this.onChange();
    }

    /** Records a change that is already shown. Browsers limit how often the address may change.
     *  @param {Record<string, string | null>} changes @param {boolean} isStep */
    note(changes, isStep = false) {
        for (const [key, value] of Object.entries(changes))
            if (value === null) this.choices.delete(key);
            else this.choices.set(key, value);
        if (isStep || this.recentWrites < 10) this.write(isStep);
        else this.timer ||= setTimeout(() => this.write(false), 200);
    }

    /** @param {boolean} isStep */
    write(isStep) {
        clearTimeout(this.timer);
        this.timer = 0;
        this.recentWrites++;
        setTimeout(() => this.recentWrites--, 1000);
        try {
            history[isStep ? "pushState" : "replaceState"](null, "", `#${this.choices}`);
        } catch {
            // A frame in a notebook may have no address of its own. The page works without one.
        }
    }
}

const view = new View();
