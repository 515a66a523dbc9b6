// Draws the medication graph with vis-network. The app and the offline file both use it.
// Names are users' text: they reach the page through textContent and the canvas only.

const HINT = "Click two drugs for their path, or an edge for its ratings.";
const ACCENT = "#1b87a0";
// Beyond this many edges, they are left out while the view moves.
const MANY_EDGES = 1200;
const MANY_NODES = 200;

function channels(colour) {
  if (!colour.startsWith("#")) return colour.match(/[\d.]+/g).slice(0, 3).map(Number);
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

const translucent = (colour, alpha) => `rgba(${channels(colour)},${alpha})`;

// Opaque, so that edges do not show through a faded node.
function blend(colour, paper, share) {
  const under = channels(paper);
  return `rgb(${channels(colour).map((part, at) => Math.round(part * share + under[at] * (1 - share)))})`;
}

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

const edgeKey = (first, second) => JSON.stringify([first, second].sort());

class GraphCanvas {
  // listeners: onPair(first, second) and onEdge(edge)
  constructor(root, listeners) {
    root.canvas = this;
    this.root = root;
    this.listeners = listeners;
    this.part = (name) => root.querySelector(`.mg-${name}`);
    this.picked = null;
    this.group = null;
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(this.part("canvas"), { nodes: this.nodes, edges: this.edges }, {
      physics: false,
      layout: { improvedLayout: false },
      nodes: { chosen: false, scaling: { label: { drawThreshold: 6 } } },
      edges: { smooth: false, chosen: false, selfReference: { size: 11, angle: Math.PI / 4 } },
      interaction: { hover: true, hoverConnectedEdges: false, selectConnectedEdges: false },
    });
    this.network.on("click", (event) => this.clicked(event.pointer.DOM));
    this.network.on("hoverNode", ({ node }) => this.hint(this.nodes.get(node).about, true));
    this.network.on("hoverEdge", ({ edge }) => this.hint(this.edges.get(edge).about, true));
    this.network.on("blurNode", () => this.hint());
    this.network.on("blurEdge", () => this.hint());
    this.network.on("resize", () => this.zoom === 1 && this.fit(false));
    this.network.on("afterDrawing", (context) => this.drawPath(context));
    this.part("search").oninput = () => this.search();
    this.part("search").onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing && this.matches().length) {
        const [agent] = this.matches();
        event.target.value = "";
        this.pick(agent);
      }
    };
    this.part("weight").oninput = () => this.paint();
    this.part("reach").onchange = () => { this.paint(); this.fit(true); };
    this.part("fit").onclick = () => this.fit(true);
  }

  // route: { path, weights, priors }. Without a path, `ends` are still picked out.
  show(drawing, route, ends) {
    const isNew = this.drawing?.layout !== drawing.layout;
    const shown = JSON.stringify([drawing.version, route, ends, getComputedStyle(this.root).color]);
    if (!isNew && shown === this.shown) return;
    Object.assign(this, { drawing, route, ends, shown, picked: null });
    if (isNew) this.load();
    this.paint();
    if (this.zoom > 1 && route) this.network.fit({ nodes: route.path, maxZoomLevel: 0.45, animation: !isNew });
    else if (isNew || this.part("reach").value) this.fit(!isNew);
    this.root.dataset.path = JSON.stringify(route?.path ?? []);
  }

  load() {
    const { nodes, edges, legend } = this.drawing;
    const many = edges.length > MANY_EDGES;
    this.network.setOptions({ interaction: { hideEdgesOnDrag: many, hideEdgesOnZoom: many } });
    // A large graph is seen from further away, so its nodes are drawn larger.
    this.zoom = Math.max(1, Math.min(Math.sqrt(nodes.length / MANY_NODES), 2));
    this.group = null;
    this.painted = new Map();
    this.edges.clear();
    this.nodes.clear();
    this.nodes.add(nodes.map(({ id, label, shape, x, y }) => ({ id, label, shape, x, y })));
    this.root.querySelector("datalist").replaceChildren(...nodes.map(({ id }) => new Option(id)));
    this.part("legend").replaceChildren(...legend.map(([name, colour]) => {
      const button = element("button", name);
      button.style.setProperty("--colour", colour);
      button.onclick = () => { this.group = this.group === name ? null : name; this.paint(); };
      return button;
    }));
  }

  clicked(point) {
    const node = this.network.getNodeAt(point);
    if (node !== undefined) return this.pick(node);
    const edge = this.edges.get(this.network.getEdgeAt(point) ?? "none");
    if (edge?.rated) return this.listeners.onEdge(edge.rated);
    this.picked = null;
    this.paint();
  }

  pick(agent) {
    const first = this.picked;
    this.picked = first === null ? agent : null;
    if (first !== null) this.listeners.onPair(first, agent);
    this.paint();
  }

  matches() {
    const wanted = this.part("search").value.trim().toLowerCase();
    const found = this.drawing.nodes.map(({ id }) => id).filter((id) => wanted && id.includes(wanted));
    return found.includes(wanted) ? [wanted] : found;
  }

  search() {
    this.paint();
    const found = this.matches();
    if (found.length === 1) this.network.focus(found[0], { scale: 1, animation: { duration: 300 } });
    else if (!this.part("search").value) this.fit(true);
  }

  fit(animated) {
    const nodes = this.nodes.getIds({ filter: (node) => !node.hidden });
    this.network.fit({ nodes, maxZoomLevel: 1, animation: animated && { duration: 300 } });
  }

  hint(text, pointing = false) {
    const wanted = this.part("search").value.trim();
    if (!text && wanted) {
      const count = this.matches().length;
      text = count ? `${count} found. Press Enter to pick the first.` : "No drug in the graph has that name.";
    }
    this.part("hint").textContent = text ?? (this.picked === null ? HINT : `${this.picked}: now click a second drug.`);
    this.part("canvas").style.cursor = pointing ? "pointer" : "";
  }

  // The drugs within `steps` edges of the given ones.
  around(agents, edges, steps) {
    const reached = new Set(agents);
    for (let step = 0; step < steps; step++) {
      const next = edges.filter(({ from, to }) => reached.has(from) || reached.has(to));
      next.forEach(({ from, to }) => reached.add(from).add(to));
    }
    return reached;
  }

  // The drugs that stand out, or null if all do.
  highlighted(edges) {
    if (this.part("search").value.trim()) return new Set(this.matches());
    if (this.picked !== null) return this.around([this.picked], edges, 1);
    if (this.group) return new Set(this.drawing.nodes.filter((n) => n.drugClass === this.group).map((n) => n.id));
    const agents = this.route?.path ?? this.ends;
    return agents?.length ? new Set(agents) : null;
  }

  paint() {
    const least = Number(this.part("weight").value);
    this.part("least").textContent = least;
    const style = getComputedStyle(this.root);
    this.look = { text: style.color, paper: style.backgroundColor, face: style.fontFamily };
    const browsing = this.picked !== null || this.group || this.part("search").value.trim();
    const route = browsing ? null : this.route;
    this.steps = (route?.weights ?? []).map((weight, at) => ({
      from: route.path[at], to: route.path[at + 1] ?? route.path[at], weight, prior: route.priors[at],
    }));
    const strong = this.drawing.edges.filter((edge) => edge.w >= least);
    const lit = this.highlighted(strong);
    const reach = this.part("reach").value;
    const centre = this.picked === null ? this.route?.path ?? this.ends : [this.picked];
    const visible = reach && centre?.length ? this.around(centre, strong, Number(reach)) : null;
    this.chosen = route?.path ?? (this.picked === null ? [] : [this.picked]);
    this.paintNodes(lit, visible, new Set(this.chosen));
    this.paintEdges(lit, least);
    for (const button of this.part("legend").children) button.ariaPressed = button.textContent === this.group;
    this.hint();
  }

  // vis-network is slow to restyle an item, so it is told only of those that changed.
  restyle(set, items) {
    set.update(items.filter((item) => {
      const [key, style] = [`${set === this.nodes} ${item.id}`, JSON.stringify(item)];
      const changed = this.painted.get(key) !== style || !set.get(item.id);
      this.painted.set(key, style);
      return changed;
    }));
  }

  paintNodes(lit, visible, chosen) {
    const { text, paper, face } = this.look;
    const degrees = new Map();
    for (const { from, to } of this.drawing.edges) {
      for (const end of [from, to]) degrees.set(end, (degrees.get(end) ?? 0) + 1);
    }
    // A drug that only a prior reaches has no place of its own: it stands beside the path.
    const anchor = this.drawing.nodes.find(({ id }) => chosen.has(id)) ?? { x: 0, y: 0 };
    const guests = [...chosen].filter((id) => !degrees.has(id)).map((id, at) => (
      { id, color: "#8a99a3", drugClass: "not rated", place: { label: id, shape: "dot", x: anchor.x + 80, y: anchor.y - 70 + 140 * at } }
    ));
    this.nodes.remove(this.nodes.getIds({ filter: ({ id }) => !degrees.has(id) }));
    this.restyle(this.nodes, [...this.drawing.nodes, ...guests].map(({ id, color, drugClass, atc, place }) => {
      const faded = lit !== null && !lit.has(id);
      const isChosen = chosen.has(id);
      return {
        id,
        ...place,
        about: [id, drugClass, atc].filter(Boolean).join(" · "),
        hidden: visible !== null && !visible.has(id),
        size: this.zoom * (isChosen ? 21 : Math.min(8 + 2.6 * Math.sqrt(degrees.get(id)), 20)),
        borderWidth: isChosen ? 4 : 1.5,
        color: { background: faded ? blend(color, paper, 0.45) : color, border: paper },
        shadow: { enabled: isChosen, color: translucent(color, 0.7), size: 16, x: 0, y: 0 },
        font: {
          face, size: 20, color: translucent(text, isChosen ? 0 : faded ? 0.66 : 1),
          strokeWidth: isChosen ? 0 : 4, strokeColor: paper, vadjust: -4,
        },
      };
    }));
  }

  paintEdges(lit, least) {
    const onPath = new Set(this.steps.map(({ from, to }) => edgeKey(from, to)));
    this.edges.remove(this.edges.getIds({ filter: (edge) => !edge.rated }));
    const rated = this.drawing.edges.map((edge) => {
      const { id, from, to, w, pairs } = edge;
      const taken = onPath.has(edgeKey(from, to));
      const near = this.picked === null ? !this.steps.length && lit?.has(from) && lit.has(to) : [from, to].includes(this.picked);
      const alpha = ((0.2 + 0.05 * w) / this.zoom) * (lit === null || near ? 1 : 0.55);
      return {
        id, from, to, rated: edge,
        about: `${from} – ${to} · weight ${w.toFixed(2)} · rated pairs: ${pairs}`,
        hidden: w < least && !taken,
        width: taken ? 5 + w : from === to ? 1.5 : 1 + 0.22 * w * w,
        color: { color: taken || (near && this.picked !== null) ? ACCENT : translucent(this.look.text, alpha), inherit: false },
      };
    });
    const priors = this.steps.filter((step) => step.prior).map(({ from, to }, at) => ({
      id: `prior ${at}`, from, to, about: "A prior: same drug class, no rating", width: 4,
      dashes: [8, 10], color: { color: ACCENT, inherit: false },
    }));
    this.restyle(this.edges, [...rated, ...priors]);
  }

  // The path's weights and names, in pills that keep their size at any zoom.
  drawPath(context) {
    const chosen = (this.chosen ?? []).filter((id) => this.nodes.get(id));
    if (!chosen.length) return;
    const place = (id) => this.network.canvasToDOM(this.network.getPosition(id));
    const radius = 23 * this.zoom * this.network.getScale();
    const taken = chosen.map((id) => ({ ...place(id), width: 2 * radius, height: 2 * radius }));
    const pill = (text, size, colours, choose) => {
      context.font = `600 ${size}px ${this.look.face}`;
      const shape = { width: context.measureText(text).width + size, height: size + 7 };
      const box = { ...shape, ...choose(shape) };
      taken.push(box);
      context.beginPath();
      context.roundRect(box.x - box.width / 2, box.y - box.height / 2, box.width, box.height, box.height / 2);
      Object.assign(context, { fillStyle: colours[0], strokeStyle: ACCENT, lineWidth: 1 });
      context.fill();
      context.stroke();
      Object.assign(context, { fillStyle: colours[1], textAlign: "center", textBaseline: "middle" });
      context.fillText(text, box.x, box.y + 0.5);
    };
    context.save();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    for (const { from, to, weight } of this.steps.filter(({ from, to }) => from !== to)) {
      const [a, b] = [place(from), place(to)];
      pill(weight.toFixed(2), 11, [this.look.paper, this.look.text], () => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }));
    }
    for (const id of chosen) {
      pill(id, 14, ["#12697d", "#fff"], (shape) => freeSide(place(id), radius + 3, shape, taken, this.part("canvas")));
    }
    context.restore();
  }
}

// The side of a node on which a label covers the least of what is drawn, and stays on the canvas.
function freeSide(node, gap, { width, height }, taken, frame) {
  const [across, down] = [gap + width / 2, gap + height / 2];
  const within = (value, margin, size) => Math.min(Math.max(value, margin + 2), size - margin - 2);
  const covered = ({ x, y }) => taken.reduce((sum, box) => sum
    + Math.max(0, (box.width + width) / 2 - Math.abs(box.x - x)) * Math.max(0, (box.height + height) / 2 - Math.abs(box.y - y)), 0);
  const onCanvas = node.x > 0 && node.x < frame.clientWidth && node.y > 0 && node.y < frame.clientHeight;
  return [[0, down], [0, -down], [across, 0], [-across, 0], [-width / 3, down], [width / 3, down]]
    .map(([x, y]) => ({ x: node.x + x, y: node.y + y }))
    .map(({ x, y }) => (onCanvas ? { x: within(x, width / 2, frame.clientWidth), y: within(y, height / 2, frame.clientHeight) } : { x, y }))
    .reduce((best, side) => (covered(side) < covered(best) ? side : best));
}
