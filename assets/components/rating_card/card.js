// The rating card. The server sends the next pair ahead, so a press paints it at once while the
// answer travels. A pair on screen is replaced only by the rater's own action.

const POLL_MS = 15000;
const PAGE_SIZE = 10;
const HIGHLIGHT_SETTING = "clinsts-highlight";

class Card {
  constructor(root, study) {
    this.root = root;
    this.study = study;
    this.part = (name) => root.querySelector(`#${name}`);
    this.outbox = new Outbox(() => this.render());
    this.clock = new ReadingClock((ready) => (root.dataset.ready = ready));
    this.current = null; // the pair to rate next
    this.earlier = null; // an earlier pair, opened to be changed
    this.panel = null; // "flag", "guideline" or "history"
    this.history = null;
    this.feedback = null;
    this.refusals = [];
    this.status = "";
    this.typed = "";
    this.comment = "";
    this.listen();
  }

  listen() {
    this.stopper = new AbortController();
    const on = (target, name, handler) =>
      target.addEventListener(name, handler, { signal: this.stopper.signal, capture: true });
    on(window, "keydown", (event) => this.onKey(event));
    on(document, "visibilitychange", () => {
      this.clock.pause();
      if (!document.hidden) this.clock.startWhenPainted();
    });
    on(window, "beforeunload", (event) => this.outbox.answers.length && event.preventDefault());
    on(this.root, "click", (event) => {
      const button = event.target.closest("button");
      // A clicked button must not keep the focus, or a later Enter would press it again.
      if (event.detail) button?.blur();
      if (button?.dataset.action) this[button.dataset.action]();
    });
    const highlight = this.part("highlight");
    highlight.checked = localStorage.getItem(HIGHLIGHT_SETTING) === "on";
    on(highlight, "change", () => this.rememberHighlight());
    this.poll = setInterval(() => this.shown || this.outbox.send(), POLL_MS);
  }

  close() {
    this.stopper.abort();
    this.outbox.stop();
    clearInterval(this.poll);
  }

  get shown() {
    return this.earlier ?? this.current;
  }

  get awaitingFeedback() {
    return this.outbox.answers.some((answer) => answer.token === this.current?.token);
  }

  get blocked() {
    return this.refusals.length > 0 || this.outbox.late || this.feedback !== null;
  }

  receive(data, post) {
    this.outbox.post = post;
    this.text = data.text;
    for (const receipt of this.outbox.settle(data.receipts)) {
      if (receipt.refusal) this.refusals.push(receipt);
      else if (receipt.token === this.current?.token) this.feedback = receipt.feedback;
      this.status = receipt.refusal ? "" : this.savedWords(receipt.score);
    }
    this.trouble = data.trouble;
    if (data.trouble && this.outbox.answers.length) this.outbox.late = true;
    this.receiveDesk(data.desk);
    this.render();
  }

  receiveDesk(desk) {
    const known = this.desk ? this.desk.guideline.version : desk.progress.last_guideline;
    if (known !== null && known !== desk.guideline.version) this.guidelineChanged = true;
    this.desk = desk;
    const look = this.outbox.look;
    if (look && desk.history?.id === look.id) {
      this.outbox.lookAt(null);
      if (look.limit > 1) this.history = desk.history;
      else if (desk.history.answers.length) this.open(desk.history.answers[0], look.offset);
      else this.status = this.text.nothing_earlier;
    }
    if (this.current === null) this.advance();
  }

  advance() {
    const waiting = new Set(this.outbox.answers.map((answer) => answer.token));
    this.current = this.desk.queue.find((pair) => !waiting.has(pair.token)) ?? null;
  }

  onKey(event) {
    if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = keyName(event);
    const target = event.composedPath()[0];
    if (target === this.part("comment")) {
      // Streamlit cannot see a text field inside a shadow root, and would act on its own hotkeys.
      event.stopPropagation();
      if (key === "escape") this.cancel();
      if (key !== "enter" || event.shiftKey) return;
      event.preventDefault();
      if (!event.repeat) this.flagAndSkip();
      return;
    }
    if (belongsToAnotherControl(event)) return;
    const onButton = target.closest?.("button, a, summary");
    if (key === "enter" && onButton && !event.repeat && !this.typed) return;
    const action = this.actionFor(key);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  }

  actionFor(key) {
    const levels = this.desk.guideline.levels;
    if (/^[\d-]$/.test(key)) {
      const oneKeyEach = levels.every((level) => level.score >= 0 && level.score <= 9);
      return () => (oneKeyEach ? this.rate(Number(key)) : this.type(this.typed + key));
    }
    if (this.typed && key === "backspace") return () => this.type(this.typed.slice(0, -1));
    if (this.typed && key === "enter") return () => this.rate(Number(this.type("")));
    const name = {
      s: "skip",
      f: "flag",
      b: "back",
      arrowleft: "back",
      backspace: "back",
      g: "toggleGuideline",
      h: "toggleHighlight",
      m: "toggleHistory",
      enter: "proceed",
      escape: "cancel",
    }[key];
    return name && (() => this[name]());
  }

  // Scales with two-digit or negative scores are typed, then confirmed with Enter.
  type(typed) {
    const before = this.typed;
    this.typed = typed;
    this.render();
    return before;
  }

  rate(score) {
    if (this.desk.guideline.levels.some((level) => level.score === score)) this.answer(score);
  }

  skip() {
    this.answer(null);
  }

  answer(score) {
    const pair = this.shown;
    const busy = this.blocked || this.awaitingFeedback || this.outbox.look;
    if (!pair || busy || this.panel === "history") return;
    if (this.panel === "flag") this.keepComment();
    if (!this.clock.admit()) {
      this.part("hint").textContent = this.text.too_quick;
      return;
    }
    const answer = {
      token: pair.token,
      score,
      comment: this.comment,
      seconds: this.clock.seconds(),
      guideline_version: this.desk.guideline.version,
      change: this.earlier !== null,
    };
    this.outbox.add(answer, pair.sentences);
    this.comment = "";
    if (this.earlier) this.earlier = null;
    else if (!pair.practice || score === null) this.advance();
    this.render();
  }

  flag() {
    if (!this.shown || this.blocked || this.panel === "history") return;
    this.show("flag");
    this.part("comment").value = this.comment;
    this.part("comment").focus();
  }

  keepComment() {
    this.comment = this.part("comment").value.trim();
    this.show(null);
  }

  flagAndSkip() {
    if (this.part("comment").value.trim()) this.skip();
    else this.part("comment").focus();
  }

  back() {
    if (this.blocked || this.awaitingFeedback) return;
    const offset = this.outbox.look?.offset ?? this.earlier?.offset ?? -1;
    this.outbox.lookAt({ offset: offset + 1, limit: 1 });
  }

  open(past, offset) {
    this.earlier = { ...past, offset };
    this.show(null);
  }

  proceed() {
    if (this.refusals.length) {
      this.refusals.shift();
      if (!this.desk.queue.some((pair) => pair.token === this.current?.token)) this.advance();
    } else if (this.feedback) {
      this.feedback = null;
      this.advance();
    }
    this.render();
  }

  cancel() {
    this.outbox.lookAt(null);
    this.typed = "";
    if (this.panel === null) this.earlier = null;
    this.show(null);
  }

  toggleGuideline() {
    this.guidelineChanged = false;
    this.show(this.panel === "guideline" ? null : "guideline");
    if (this.panel) this.part("guideline").scrollIntoView({ block: "nearest" });
  }

  toggleHistory() {
    if (this.panel === "history") return this.cancel();
    this.history = null;
    this.outbox.lookAt({ offset: 0, limit: PAGE_SIZE });
    this.show("history");
  }

  newer() {
    this.outbox.lookAt({ offset: Math.max(0, this.history.offset - PAGE_SIZE), limit: PAGE_SIZE });
  }

  older() {
    this.outbox.lookAt({ offset: this.history.offset + PAGE_SIZE, limit: PAGE_SIZE });
  }

  toggleHighlight() {
    this.part("highlight").checked = !this.part("highlight").checked;
    this.rememberHighlight();
  }

  rememberHighlight() {
    localStorage.setItem(HIGHLIGHT_SETTING, this.part("highlight").checked ? "on" : "off");
    this.render();
  }

  show(panel) {
    this.panel = panel;
    this.render();
  }

  savedWords(score) {
    return score === null ? this.text.saved_skip : fill(this.text.saved, { score });
  }

  render() {
    const pair = this.panel === "history" ? null : this.shown;
    const isNew = pair?.token !== this.painted;
    if (isNew) {
      this.painted = pair?.token;
      this.comment = "";
      this.part("hint").textContent = "";
      this.clock.reset();
    }
    paint(this, pair);
    if (isNew && pair) {
      bringIntoView(this.part("sentences"));
      this.clock.startWhenPainted();
    }
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector("#card");
  if (root.card?.study !== data.study) {
    root.card?.close();
    root.card = new Card(root, data.study);
    // The study's picker would otherwise take the first key presses.
    document.activeElement?.blur();
  }
  root.card.receive(data, (message) => setStateValue("message", message));
  // Streamlit also calls this on a card that stays, when new data overtakes a call like this one.
  return () => setTimeout(() => root.isConnected || root.card.close());
}
