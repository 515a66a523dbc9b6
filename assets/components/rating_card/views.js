// Builds the card's parts. Every text goes in as a text node, never as markup.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== null && child !== ""));
  return node;
}

function fill(template, values) {
  return template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

function showSentence(node, text, marks) {
  // Marks count code points, as Python does.
  const characters = Array.from(text);
  const parts = [];
  let end = 0;
  for (const [from, to] of marks) {
    parts.push(characters.slice(end, from).join(""));
    parts.push(element("mark", "", characters.slice(from, to).join("")));
    end = to;
  }
  node.replaceChildren(...parts, characters.slice(end).join(""));
  // Without this, a browser may draw kanji in their Chinese forms.
  node.lang = /[\u3040-\u30ff\u3400-\u9fff]/.test(text) ? "ja" : "en";
}

function scoreButton(level, onPress) {
  const button = element(
    "button",
    "score",
    element("kbd", "", String(level.score)),
    element("strong", "", level.label),
    element("span", "", level.definition),
  );
  button.dataset.score = level.score;
  button.onclick = () => onPress(level.score);
  return button;
}

function guidelineParts(guideline, text) {
  const example = ({ first, second, why }) =>
    element("div", "example", element("p", "", first), element("p", "", second), element("em", "", why));
  const level = ({ score, label, definition, examples }) =>
    element(
      "div",
      "level",
      element("h4", "", element("kbd", "", String(score)), label),
      element("p", "", definition),
      ...examples.map(example),
    );
  return [
    element("h3", "", guideline.version ? fill(text.guideline_version, guideline) : text.guideline_title),
    element("p", "prose", guideline.introduction),
    element("div", "levels", ...guideline.levels.filter((each) => each.label).map(level)),
    element("p", "prose", guideline.advice),
  ];
}

function historyRow(past, text, onOpen) {
  const row = element(
    "button",
    "past",
    element("kbd", "", past.score === null ? text.skipped : String(past.score)),
    element(
      "span",
      "",
      ...past.sentences.map((sentence) => element("span", "", sentence)),
      past.comment && element("em", "", fill(text.your_comment, past)),
      past.reply && element("strong", "", fill(text.reply, past)),
    ),
  );
  row.onclick = onOpen;
  return row;
}

function progressWords({ done, left, pace }, text) {
  const words = [fill(text.done, { count: done.toLocaleString() })];
  if (left) words.push(fill(text.left, { count: left.toLocaleString() }));
  if (pace) words.push(fill(text.pace, { seconds: Math.max(1, Math.round(pace)) }));
  if (pace && left) {
    const minutes = Math.ceil((pace * left) / 60);
    const hours = Math.round(minutes / 60).toLocaleString();
    words.push(minutes < 120 ? fill(text.minutes_left, { minutes }) : fill(text.hours_left, { hours }));
  }
  return words.join(" · ");
}
