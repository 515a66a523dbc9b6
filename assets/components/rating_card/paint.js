// Brings the page in line with the card's state.

function paint(card, pair) {
  const { part, text, desk, outbox } = card;
  const say = (name, words) => {
    // Rewriting the same words would make a screen reader repeat them.
    if (part(name).textContent !== words) part(name).textContent = words;
  };
  const reveal = (name, shown) => (part(name).hidden = !shown);

  paintFixedParts(card);
  say("counts", progressWords(desk.progress, text));
  part("bar").max = Math.max(1, desk.progress.done + desk.progress.left);
  part("bar").value = desk.progress.done;
  const saving = outbox.answers.length > 0;
  say("status", card.typed ? fill(text.typed, card) : saving ? text.saving : card.status);
  part("status").className = saving || card.typed ? "" : "saved";

  reveal("late", outbox.late || card.trouble);
  say("late", [outbox.late ? text.late : "", card.trouble ?? ""].join(" "));
  reveal("changed", card.guidelineChanged);
  const refusal = card.refusals[0];
  reveal("refusal", refusal);
  if (refusal || outbox.late) bringIntoView(part(refusal ? "refusal" : "late"));
  if (refusal) {
    say("reason", refusal.refusal);
    say("refused", refusal.sentences.join("\n"));
  }

  reveal("work", pair);
  reveal("rest", !pair && card.panel !== "history");
  say("rest", saving || desk.queue.length ? text.loading : text[desk.rest]);
  if (pair) paintPair(card, pair, say, reveal);
  for (const panel of ["flag", "guideline", "history"]) reveal(panel, card.panel === panel);
  if (card.panel === "history") paintHistory(card);
}

function paintFixedParts(card) {
  const { part, text } = card;
  const { guideline } = card.desk;
  const edition = `${text.language} ${guideline.version}`;
  if (card.edition === edition) return;
  card.edition = edition;
  card.root.lang = text.language;
  for (const node of card.root.querySelectorAll("[data-text]")) {
    node.textContent = text[node.dataset.text];
  }
  const buttons = guideline.levels.map((level) => scoreButton(level, (score) => card.rate(score)));
  part("scores").replaceChildren(...buttons);
  part("scores").classList.toggle("many", buttons.length > 7);
  part("guideline").replaceChildren(...guidelineParts(guideline, text));
}

function paintPair(card, pair, say, reveal) {
  const { part, text, earlier, feedback } = card;
  const highlighted = part("highlight").checked;
  // Leaving an unchanged pair alone keeps the rater's text selection.
  if (card.drawn !== `${pair.token} ${highlighted}`) {
    card.drawn = `${pair.token} ${highlighted}`;
    pair.sentences.forEach((sentence, side) =>
      showSentence(part(`sentence-${side + 1}`), sentence, highlighted ? pair.marks[side] : []),
    );
  }
  reveal("practice", pair.practice);
  reveal("editing", earlier);
  say("reply", earlier?.reply ? fill(text.reply, earlier) : "");
  say("kept", card.comment && fill(text.comment_kept, card));
  reveal("feedback", feedback);
  if (feedback) {
    say("verdict", fill(text[feedback.verdict], feedback));
    say("explanation", feedback.explanation);
  }
  const chosen = earlier?.score ?? feedback?.given;
  for (const button of part("scores").children) {
    button.setAttribute("aria-pressed", Number(button.dataset.score) === chosen);
    button.setAttribute("aria-disabled", card.blocked);
  }
}

function paintHistory(card) {
  const { part, text, history } = card;
  part("newer").disabled = !history?.offset;
  part("older").disabled = !history?.more;
  if (history !== null && card.listed === history) return;
  card.listed = history;
  const rows = (history?.answers ?? []).map((past, index) =>
    historyRow(past, text, () => card.open(past, history.offset + index)),
  );
  part("rows").replaceChildren(...(rows.length ? rows : [history ? text.no_ratings : text.loading]));
}
