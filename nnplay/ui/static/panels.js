// The kinds of panel that figures/scene.py describes. Each draws what it is given, and no more:
// set(panel) takes its description, show(patch, frame) a frame's changes.

export function element(tag, className, parent, text) {
  const made = document.createElement(tag);
  made.className = className;
  if (text !== undefined) made.textContent = text;
  parent?.append(made);
  return made;
}

const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const FAINT = "rgba(128,128,128,0.2)";

class Plot {
  constructor(body, report) {
    this.chart = element("div", "np-chart", body);
    this.veil = element("div", "np-veil", body);
    this.chart.addEventListener("pointerdown", (event) => (this.pressed = event), true);
    // Plotly covers the page while a button is down, so the release is heard on the window.
    this.release = (event) => {
      const [from, layout] = [this.pressed, this.chart._fullLayout];
      this.pressed = null;
      if (!from?.target.classList.contains("nsewdrag") || !this.panel.clicks) return;
      if (Math.hypot(event.clientX - from.clientX, event.clientY - from.clientY) > 6) return;
      const box = from.target.getBoundingClientRect();
      const [x, y] = [from.clientX - box.left, from.clientY - box.top];
      report({ x: layout.xaxis.p2d(x), y: layout.yaxis.p2d(y) });
    };
    addEventListener("pointerup", this.release);
  }

  set(panel) {
    // A new run on the same points needs only a new backdrop.
    const description = JSON.stringify(panel.figure);
    this.stale ||= description !== this.description || Boolean(panel.cursor);
    [this.panel, this.description] = [panel, description];
    this.veil.hidden = !panel.cursor;
    this.chart.classList.toggle("np-clickable", Boolean(panel.clicks));
  }

  // A curve is drawn as far as it has arrived; the veil shows how far it has been played.
  receive(patch, frame) {
    patch.append?.forEach((y, index) => {
      const trace = this.panel.figure.data[index];
      [trace.x, trace.y] = [[...trace.x, frame.x], [...trace.y, y]];
      this.stale = true;
    });
  }

  show(patch = {}, frame = {}) {
    const { data, layout } = this.panel.figure;
    patch.traces?.forEach((changes, index) => (data[index] = { ...data[index], ...changes }));
    if (patch.image) layout.images[0].source = patch.image;
    this.x = frame.x;
    if (this.stale && patch.append && this.chart.layout) this.drawAfterPaint();
    else if (this.stale || patch.traces) this.draw();
    else if (patch.image) this.swapBackdrop(patch.image);
    this.moveVeil();
  }

  // A curve can wait one paint, so that the main picture need not wait for it.
  drawAfterPaint() {
    this.waiting ??= requestAnimationFrame(() =>
      setTimeout(() => {
        this.waiting = null;
        if (this.stale) this.refresh();
      }),
    );
  }

  // Plotly would lay out every point again for a new backdrop, which halves the frame rate.
  swapBackdrop(source) {
    const image = this.chart.querySelector(".imagelayer image");
    if (!image) return this.draw();
    this.chart.layout.images[0].source = this.chart._fullLayout.images[0].source = source;
    image.setAttributeNS("http://www.w3.org/1999/xlink", "href", source);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.chart;
    if (!width || !height) return;
    const first = !this.chart.layout;
    const { color, fontFamily } = getComputedStyle(this.chart);
    const lines = { gridcolor: FAINT, linecolor: FAINT, ticklabelstandoff: 3 };
    const walls = { gridcolor: "#8886", showbackground: false };
    const template = {
      layout: {
        font: { color, family: fontFamily, size: 13 },
        paper_bgcolor: "rgba(0,0,0,0)",
        plot_bgcolor: "rgba(0,0,0,0)",
        xaxis: lines,
        yaxis: lines,
        scene: { xaxis: walls, yaxis: walls, zaxis: walls },
      },
    };
    const touch = matchMedia("(pointer: coarse)").matches; // there, dragging scrolls the page
    const { data, layout } = this.panel.figure;
    const whole = { uirevision: this.panel.scene, ...structuredClone(layout), template, width, height };
    if (touch && !layout.scene) whole.dragmode = false;
    const options = { displayModeBar: false, showTips: false, doubleClick: "reset" };
    Plotly.react(this.chart, [...data], whole, options);
    if (first) this.chart.on("plotly_relayout", () => this.moveVeil());
    this.stale = false;
  }

  moveVeil() {
    const { xaxis, yaxis } = this.chart._fullLayout ?? {};
    if (!this.panel.cursor || !xaxis) return;
    const played = Math.min(Math.max(xaxis.l2p(this.x), 0), xaxis._length);
    const box = [xaxis._offset + played, yaxis._offset, xaxis._length - played, yaxis._length];
    const [left, top, width, height] = box.map((pixels) => `${pixels}px`);
    Object.assign(this.veil.style, { left, top, width, height });
  }

  refresh() {
    this.draw();
    this.moveVeil();
  }

  remove() {
    removeEventListener("pointerup", this.release);
    Plotly.purge(this.chart);
  }
}

class Diagram {
  constructor(body, report) {
    this.canvas = element("canvas", "np-chart", body);
    this.canvas.role = "img";
    this.sheet = document.createElement("canvas");
    this.canvas.onclick = (event) => {
      if (!this.panel.clicks) return;
      const distances = this.edges.map(([from, to]) => {
        const along = (event.offsetX - from.x) / (to.x - from.x);
        if (along < 0 || along > 1) return Infinity;
        return Math.abs(from.y + along * (to.y - from.y) - event.offsetY);
      });
      const nearest = Math.min(...distances);
      if (nearest < 24) report({ item: distances.indexOf(nearest) });
    };
  }

  set(panel) {
    this.panel = panel;
    this.palette = bytes(panel.palette);
    this.canvas.ariaLabel = `Layers of ${panel.columns.join(", ")} nodes, joined by their weights`;
    this.canvas.classList.toggle("np-clickable", Boolean(panel.clicks));
  }

  place(width, height) {
    const { columns } = this.panel;
    const room = height - 18;
    this.size = Math.min(64, room / Math.max(...columns) - 3, width / columns.length / 1.9);
    const [left, right] = [32 + this.size / 2, width - this.size / 2 - 4];
    this.columns = columns.map((count, column) => {
      const pitch = Math.min(room / count, this.size * 1.7);
      const x = left + ((right - left) * column) / (columns.length - 1);
      return Array.from({ length: count }, (_, row) => ({
        x,
        y: room / 2 + (row - (count - 1) / 2) * pitch,
      }));
    });
    const side = (node, sign) => ({ x: node.x + (sign * this.size) / 2, y: node.y });
    this.edges = this.columns
      .slice(1)
      .flatMap((nodes, column) =>
        this.columns[column].flatMap((from) => nodes.map((to) => [side(from, 1), side(to, -1)])),
      );
  }

  show(patch = this.patch) {
    this.patch = patch;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !patch) return;
    [this.canvas.width, this.canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.place(width, height);
    const { color, fontFamily } = getComputedStyle(this.canvas);
    this.drawEdges(pen, bytes(patch.edges), color);
    this.drawNodes(pen, bytes(patch.nodes), patch.side);
    Object.assign(pen, { fillStyle: color, font: `13px ${fontFamily}`, textAlign: "center" });
    this.columns.forEach(([{ x }], column) => pen.fillText(this.panel.notes[column], x, height - 3));
    pen.textAlign = "right";
    this.columns[0].forEach(({ x, y }, row) =>
      pen.fillText(this.panel.labels[row], x - this.size / 2 - 4, y + 4),
    );
  }

  drawEdges(pen, levels, ink) {
    const thickest = Math.max(2, Math.min(6, 24 / Math.sqrt(this.edges.length) + 0.5));
    this.edges.forEach(([from, to], index) => {
      const strength = Math.abs(levels[index] - 127.5) / 127.5;
      const [red, green, blue] = this.palette.subarray(4 * levels[index]);
      const chosen = index === this.panel.chosen;
      pen.strokeStyle = chosen ? ink : `rgba(${red},${green},${blue},${0.25 + 0.75 * strength})`;
      pen.lineWidth = (chosen ? 2 : 0.4) + thickest * strength;
      pen.setLineDash(levels[index] < 128 ? [7, 3] : []);
      pen.beginPath();
      pen.moveTo(from.x, from.y);
      pen.lineTo(to.x, to.y);
      pen.stroke();
    });
    pen.setLineDash([]);
  }

  drawNodes(pen, levels, side) {
    const colours = new Uint32Array(this.palette.buffer);
    const pixels = new Uint8ClampedArray(Uint32Array.from(levels, (level) => colours[level]).buffer);
    [this.sheet.width, this.sheet.height] = [side, levels.length / side];
    this.sheet.getContext("2d").putImageData(new ImageData(pixels, side), 0, 0);
    Object.assign(pen, { strokeStyle: "#888", lineWidth: 1 });
    this.columns.flat().forEach(({ x, y }, index) => {
      const box = [x - this.size / 2, y - this.size / 2, this.size, this.size];
      pen.drawImage(this.sheet, 0, index * side, side, side, ...box);
      pen.strokeRect(...box);
    });
  }

  refresh() {
    this.show();
  }
}

class Tiles {
  constructor(body, report) {
    this.list = element("div", "np-tiles", body);
    this.report = report;
  }

  set(panel) {
    this.panel = panel;
    this.list.classList.toggle("np-fitted", Boolean(panel.columns));
    this.list.style.setProperty("--across", panel.columns);
    this.list.style.setProperty("--count", panel.items.length);
    this.list.classList.toggle("np-few", !panel.columns && panel.size >= 100);
    this.list.style.setProperty("--size", `${panel.size ?? 0}px`);
    while (this.list.children.length > panel.items.length) this.list.lastChild.remove();
    while (this.list.children.length < panel.items.length) this.add(this.list.children.length);
  }

  add(item) {
    const tile = element(this.panel.clicks ? "button" : "div", "np-tile", this.list);
    const picture = element("span", "np-picture", tile);
    element("img", "", picture).decoding = "sync";
    element("span", "np-caption", tile);
    if (!this.panel.clicks) return;
    tile.onclick = (event) => {
      const box = picture.getBoundingClientRect();
      const share = (offset, whole) => (event.detail ? Math.min(Math.max(offset / whole, 0), 1) : 0.5);
      const [x, y] = [share(event.clientX - box.left, box.width), share(event.clientY - box.top, box.height)];
      this.report({ item, x, y });
    };
  }

  show(patch = {}) {
    this.panel.items.forEach((own, index) => {
      const { src, caption = "", wrong, boxes = [] } = { ...own, ...patch.items?.[index] };
      const tile = this.list.children[index];
      const [picture, words] = tile.children;
      const image = picture.firstChild;
      if (image.src !== src) image.src = src;
      image.alt = caption ? "" : this.panel.title;
      words.textContent = caption;
      tile.classList.toggle("np-wrong", Boolean(wrong));
      while (picture.lastChild !== image) picture.lastChild.remove();
      for (const box of boxes) {
        const [left, top, width, height] = box.map((share) => `${100 * share}%`);
        Object.assign(element("span", "np-box", picture).style, { left, top, width, height });
      }
    });
  }
}

class Table {
  constructor(body) {
    this.table = element("table", "np-table", body);
    body.tabIndex = 0; // a wide one scrolls
  }

  set(panel) {
    this.panel = panel;
  }

  show({ rows = this.panel.rows } = {}) {
    this.table.replaceChildren();
    const { head, shades } = this.panel;
    this.table.classList.toggle("np-shaded", Boolean(shades));
    this.table.style.setProperty("--count", rows.length);
    const heads = head.length && element("tr", "", this.table);
    for (const name of head) element("th", "", heads, name);
    rows.forEach((cells, down) => {
      const row = element("tr", "", this.table);
      cells.forEach((cell, across) => {
        element("td", "", row, cell).style.background = shades?.[down][across] ?? "";
      });
    });
  }
}

class Bars {
  constructor(body) {
    this.verdict = element("div", "np-verdict", body);
    this.bars = element("div", "np-bars", body);
  }

  set({ shares, verdict, decimals = 0 }) {
    this.verdict.textContent = verdict;
    this.bars.replaceChildren();
    shares.forEach((share, digit) => {
      const column = element("div", "np-bar", this.bars);
      const track = element("div", "np-track", column);
      const fill = element("div", "np-fill", track);
      fill.style.height = `calc((100% - 20px) * ${share})`;
      const percent = (100 * share).toFixed(decimals);
      element("span", "", fill, Number(percent) ? percent : "");
      element("b", "", column, digit);
    });
  }

  show() {}
}

export const PANELS = { plot: Plot, diagram: Diagram, tiles: Tiles, table: Table, bars: Bars };
