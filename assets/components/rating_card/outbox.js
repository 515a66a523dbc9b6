// Answers wait here until the server says that each was saved or refused.

const LATE_MS = 3000;

class Outbox {
  constructor(onLate) {
    this.onLate = onLate;
    this.sender = Math.random().toString(36).slice(2);
    this.count = 0;
    this.answers = [];
    this.look = null;
    this.late = false;
    this.timer = null;
  }

  // The sentences stay in the browser, to name the pair if its answer is refused.
  add(answer, sentences) {
    this.answers.push({ ...answer, sentences, id: this.nextId() });
    this.send();
  }

  // Asks for some of the rater's earlier answers, or for none.
  lookAt(range) {
    this.look = range && { ...range, id: this.nextId() };
    if (range) this.send();
  }

  nextId() {
    this.count += 1;
    return `${this.sender}-${this.count}`;
  }

  // Streamlit drops a message that a newer one overtakes, so each carries all that is waiting.
  send() {
    const answers = this.answers.map(({ sentences, ...answer }) => answer);
    this.post({ id: this.nextId(), answers, look: this.look });
    if (this.answers.length && this.timer === null) {
      this.timer = setInterval(() => {
        this.late = true;
        this.onLate();
        this.send();
      }, LATE_MS);
    }
  }

  // Removes and returns the answers that these receipts settle.
  settle(receipts) {
    const settled = this.answers.filter((answer) => answer.id in receipts);
    this.answers = this.answers.filter((answer) => !(answer.id in receipts));
    if (!this.answers.length) this.stop();
    return settled.map((answer) => ({ ...answer, ...receipts[answer.id] }));
  }

  stop() {
    clearInterval(this.timer);
    this.timer = null;
    this.late = false;
  }
}
