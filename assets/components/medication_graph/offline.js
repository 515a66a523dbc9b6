// The offline file has no Python behind it, so it finds paths itself, as medication/graph.py does.

const data = JSON.parse(document.getElementById("data").textContent);
const rulesChoice = document.getElementById("rules");
const answer = document.getElementById("answer");
let ends = [];

function findRoute(drawing, rules, first, second) {
  const direct = drawing.edges.find(({ from, to }) => edgeKey(from, to) === edgeKey(first, second));
  if (first === second) {
    const loops = direct ? [direct] : drawing.edges.filter(({ from, to }) => from === to);
    const mean = loops.reduce((sum, { w }) => sum + w, 0) / loops.length;
    return loops.length ? { path: [first], weights: [mean], priors: [] } : null;
  }
  if (direct && rules === "consistent") return { path: [first, second], weights: [direct.w], priors: [] };
  const arcs = new Map(drawing.nodes.map(({ id }) => [id, []]));
  for (const { from, to, w } of drawing.edges) {
    const cost = Math.round((rules === "paper" ? w : 1 / Math.max(w, 1e-4)) * 1e9) + 8;
    arcs.get(from).push({ next: to, w, cost });
    arcs.get(to).push({ next: from, w, cost });
  }
  const [start, goal] = [first, second].sort();
  const left = new Map([[goal, 0]]);
  for (const queue = [goal]; queue.length; ) {
    const here = queue.shift();
    for (const { next, cost } of arcs.get(here)) {
      if (left.get(here) + cost < (left.get(next) ?? Infinity)) {
        left.set(next, left.get(here) + cost);
        queue.push(next);
      }
    }
  }
  if (!left.has(start)) return null;
  const [path, weights] = [[start], []];
  for (let here = start; here !== goal; here = path.at(-1)) {
    const best = arcs.get(here).filter(({ next, cost }) => left.get(next) + cost === left.get(here));
    const { next, w } = best.reduce((a, b) => (a.next < b.next ? a : b));
    path.push(next);
    weights.push(w);
  }
  return start === first ? { path, weights, priors: [] } : { path: path.reverse(), weights: weights.reverse(), priors: [] };
}

function describe(route, rules) {
  if (!route) return [element("p", `No chain of rated pairs links ${ends[0]} to ${ends[1]}.`)];
  const counted = route.weights.filter((w) => w > 0);
  const isZero = !counted.length || (rules === "consistent" && counted.length < route.weights.length);
  const similarity = isZero ? 0 : 1 / counted.reduce((sum, w) => sum + 1 / w, 0);
  const sum = `1/w* = ${counted.map((w) => `1/${w.toFixed(2)}`).join(" + ")}`;
  return [
    element("h2", route.path.join(" → ")),
    element("p", isZero ? "An edge of weight 0 gives 0." : sum),
    element("p", `Similarity of the two drugs: ${similarity.toFixed(2)} of 5`, "figure"),
  ];
}

function update() {
  const drawing = data.drawings[rulesChoice.value];
  const route = ends.length ? findRoute(drawing, rulesChoice.value, ...ends) : null;
  canvas.show(drawing, route, ends);
  if (ends.length) answer.replaceChildren(...describe(route, rulesChoice.value));
}

const canvas = new GraphCanvas(document.querySelector(".mg"), {
  onPair(first, second) {
    ends = [first, second];
    update();
  },
  onEdge({ id, from, to, w }) {
    answer.replaceChildren(
      element("h2", `${from} – ${to}`),
      element("p", `Scores of the rated pairs: ${data.scores[id].map((s) => +s.toFixed(2)).join(", ")}`),
      element("p", `Weight: ${w.toFixed(2)}`, "figure"),
    );
  },
});
rulesChoice.value = data.rules;
rulesChoice.onchange = update;
update();
