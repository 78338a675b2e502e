// Draws a scene, plays and scrubs its frames, and reports clicks. ui/player.py is its other half.
// It asks for more frames only once it has dealt with the last ones, so requests never pile up.
import "./canvas.js";
import { PANELS, element } from "./panels.js";

const FRAMES_PER_SECOND = 40;
const RETRY_MILLISECONDS = 6000; // a request is lost if the connection drops
const players = new Map();
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

class Player {
  constructor() {
    this.root = element("div", "np-player");
    this.stats = element("dl", "np-stats", this.root);
    this.grid = element("div", "np-grid", this.root);
    this.transport = element("div", "np-transport", this.root);
    this.button = element("button", "np-play", this.transport);
    this.scrubber = element("input", "np-scrubber", this.transport);
    this.label = element("span", "np-label", this.transport);
    this.actions = element("span", "np-actions", this.transport);
    this.status = element("div", "np-status", this.root);
    this.progress = element("progress", "", this.status);
    this.message = element("span", "", this.status);
    this.progress.ariaLabel = "Training progress";
    Object.assign(this.scrubber, { type: "range", min: 0, max: 0, ariaLabel: "Moment in the run" });
    Object.assign(this, { id: null, frames: [], panels: [], at: 0, playing: false });

    this.button.onclick = () => {
      if (!this.playing && this.at === this.frames.length - 1) this.show(0);
      this.play(!this.playing);
    };
    this.scrubber.oninput = () => {
      this.play(false);
      this.show(Number(this.scrubber.value));
    };
    new ResizeObserver(() => this.refresh()).observe(this.grid);
  }

  update(data, send) {
    this.send = send;
    this.more = data.more;
    const fits = data.id === this.id && data.from <= this.frames.length;
    const fresh = data.scene && data.id !== this.id;
    if (fresh) this.setScene(data);
    if (fresh || fits) this.addFrames(data.frames.slice(this.frames.length - data.from));
    this.extraStats = data.id === this.id ? data.stats : this.extraStats;
    if (fresh) this.start(data);
    else if (this.frames.length) this.show(this.at);
    if (!fresh && this.id === data.id) this.play(this.playing);

    this.status.hidden = !data.status;
    this.message.textContent = data.status;
    this.progress.value = data.progress;
    Object.assign(this.root.dataset, { busy: data.more, wanted: data.id });
    this.refresh();
    clearTimeout(this.retry);
    if (data.more || (data.from > 0 && !fits)) this.ask();
  }

  ask() {
    if (!this.root.isConnected) return;
    // After the paint, so that asking never delays a picture. A hidden tab does not paint.
    const send = () => this.send("have", { id: this.id, count: this.frames.length, at: Date.now() });
    if (document.hidden) send();
    else requestAnimationFrame(() => setTimeout(send));
    if (this.more) this.retry = setTimeout(() => this.ask(), RETRY_MILLISECONDS);
  }

  setScene({ id, scene }) {
    const { panels, grid, actions } = scene;
    Object.assign(this, { id, frames: [], speed: scene.speed ?? FRAMES_PER_SECOND });
    const letters = panels.map((_, index) => String.fromCharCode(97 + index));
    const areas = grid.areas.length ? grid.areas : [letters.join(" ")];
    const style = { ...grid, areas: areas.map((row) => `"${row}"`).join(" ") };
    for (const [name, value] of Object.entries(style)) {
      this.grid.style.setProperty(`--${name}`, value || "none");
    }
    this.grid.hidden = !panels.length;
    // Panels of the same kind are kept, and with them the zoom and the picture on screen.
    const kind = (panel) => panel && panel.type + Boolean(panel.clicks && panel.type === "tiles");
    let kept = 0;
    while (kept < panels.length && this.panels[kept]?.kind === kind(panels[kept])) kept += 1;
    this.panels.splice(kept).forEach(discard);
    panels.forEach((panel, index) => {
      this.panels[index] ??= this.addPanel(panel, index, kind(panel));
      const { box, title, note, view } = this.panels[index];
      box.style.setProperty("--area", letters[index]);
      box.classList.toggle("np-square", Boolean(panel.square));
      box.classList.toggle("np-lifted", Boolean(panel.lifted));
      [title.textContent, note.textContent] = [panel.title, panel.note ?? ""];
      view.set({ ...structuredClone(panel), scene: id });
    });
    this.actions.replaceChildren();
    for (const action of actions) {
      element("button", "", this.actions, action).onclick = () => this.report({ action });
    }
  }

  addPanel(panel, index, kind) {
    const box = element("figure", `np-panel np-is-${panel.type}`, this.grid);
    const caption = element("figcaption", "", box);
    const [title, note] = [element("b", "", caption), element("small", "", caption)];
    const report = (where) => this.report({ panel: index, ...where });
    return { box, title, note, kind, view: new PANELS[panel.type](element("div", "np-body", box), report) };
  }

  addFrames(frames) {
    for (const frame of frames) {
      this.frames.push(frame);
      frame.panels.forEach((patch, index) => this.panels[index].view.receive?.(patch, frame));
    }
    this.scrubber.max = Math.max(0, this.frames.length - 1);
  }

  start({ scene }) {
    this.transport.hidden = this.stats.hidden = !this.frames.length;
    this.looks = this.currentLooks();
    this.show(Math.min(scene.start, this.frames.length - 1));
    this.play(this.frames.length > 0 && !scene.paused, stillness.matches);
  }

  show(at) {
    const frame = this.frames[at] ?? { panels: [] };
    const stats = [...(frame.stats ?? []), ...(this.extraStats ?? [])];
    this.stats.hidden = !stats.length;
    while (this.stats.children.length > stats.length) this.stats.lastChild.remove();
    stats.forEach(([name, value], index) => {
      const pair = this.stats.children[index] ?? element("div", "", this.stats);
      (pair.children[0] ?? element("dt", "", pair)).textContent = name;
      (pair.children[1] ?? element("dd", "", pair)).textContent = value;
    });
    this.panels.forEach(({ view }, index) => view.show(frame.panels[index], frame));
    this.scrubber.value = this.at = at;
    this.scrubber.ariaValueText = this.label.textContent = frame.label ?? "";
    Object.assign(this.root.dataset, { scene: this.id, frame: at, frames: this.frames.length });
  }

  play(playing, skipping = this.skipping && this.playing) {
    Object.assign(this, { playing, skipping });
    this.button.ariaLabel = this.button.title = playing ? "Pause" : "Play";
    this.button.classList.toggle("np-playing", playing);
    if (playing && !this.ticking) {
      this.due = performance.now() + 1000 / this.speed;
      this.ticking = requestAnimationFrame((now) => this.tick(now));
    }
  }

  tick(now) {
    this.ticking = null;
    const last = this.frames.length - 1;
    if (!this.playing || !this.root.isConnected) return;
    if (this.at >= last) return this.more ? undefined : this.play(false);
    if (now >= this.due) {
      // Where drawing is slow, as with 3-D and no graphics card, frames are skipped.
      const ahead = now - this.due > 200 ? Math.ceil(((now - this.due) * this.speed) / 1000) : 1;
      this.due = Math.max(this.due + 1000 / this.speed, now - 20);
      this.show(this.skipping ? last : Math.min(last, this.at + ahead));
    }
    this.ticking = requestAnimationFrame((time) => this.tick(time));
  }

  report(event) {
    this.send("event", { ...event, id: this.id, frame: this.at, at: Date.now() });
  }

  currentLooks() {
    return [this.grid.clientWidth, this.grid.clientHeight, getComputedStyle(this.root).color].join();
  }

  // After a change of size or theme.
  refresh() {
    if (!this.root.isConnected || this.looks === (this.looks = this.currentLooks())) return;
    for (const { view } of this.panels) view.refresh?.();
  }
}

function discard({ box, view }) {
  view.remove?.();
  box.remove();
}

export function mount({ data, parentElement, setStateValue }) {
  // Streamlit sometimes mounts a component anew. Its player is then moved over, picture and all.
  if (!players.has(data.key)) players.set(data.key, new Player());
  const player = players.get(data.key);
  if (player.root.parentNode !== parentElement) {
    parentElement.querySelector(".np-player")?.remove();
    parentElement.append(player.root);
  }
  player.update(data, setStateValue);
}

export function unmount(key) {
  setTimeout(() => {
    const player = players.get(key);
    if (!player || player.root.isConnected) return;
    player.panels.forEach(discard);
    players.delete(key);
  }, 1000);
}
