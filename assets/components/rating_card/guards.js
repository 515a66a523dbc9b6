// What keeps a press from landing on a pair that the rater has not seen.

// Longer than a double click, and shorter than anybody needs to read two sentences.
const READING_MS = 500;

class ReadingClock {
  constructor(onChange) {
    this.onChange = onChange;
    this.showing = 0;
    this.reset();
  }

  reset() {
    this.showing += 1;
    this.paintedAt = null;
    this.spent = 0;
    this.setReady(false);
  }

  // Starts once the browser has really painted; a hidden tab paints nothing.
  startWhenPainted() {
    const showing = (this.showing += 1);
    requestAnimationFrame(() =>
      setTimeout(() => {
        if (showing !== this.showing) return;
        this.paintedAt = performance.now();
        this.wait();
      }),
    );
  }

  pause() {
    const spent = this.seconds();
    this.reset();
    this.spent = spent;
  }

  // A refused press starts the wait again, so a burst of presses counts once however long it is.
  admit() {
    if (!this.ready && this.paintedAt !== null) this.wait();
    return this.ready;
  }

  seconds() {
    return this.spent + (this.paintedAt === null ? 0 : (performance.now() - this.paintedAt) / 1000);
  }

  wait() {
    this.setReady(false);
    this.timer = setTimeout(() => this.setReady(true), READING_MS);
  }

  setReady(ready) {
    clearTimeout(this.timer);
    this.ready = ready;
    this.onChange(ready);
  }
}

// The rater may have scrolled down to the guideline, or to the buttons on a small screen.
function bringIntoView(node) {
  const margin = parseFloat(getComputedStyle(node).scrollMarginTop);
  if (node.getBoundingClientRect().top < margin) node.scrollIntoView({ block: "start" });
}

function isComposing(event) {
  // Safari ends the composition before the Enter that confirms it, and only marks it with 229.
  return event.isComposing || event.keyCode === 229;
}

function belongsToAnotherControl(event) {
  const target = event.composedPath()[0];
  const fields = "textarea, select, input:not([type=checkbox]), [role=dialog], [role=listbox]";
  return target instanceof Element && (target.isContentEditable || target.closest(fields) !== null);
}

// The digit row and number pad count by position, whatever the layout or Num Lock says.
function keyName(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
  if (digit && !event.shiftKey) return digit[1];
  return (event.key ?? "").normalize("NFKC").toLowerCase();
}
