// This module shows the server's picture of the board, and turns clicks, drags and key presses into moves.
// It knows how the boards look, but not which moves are legal. The server lists each legal move's gestures: the
// sequences of cells that a person can touch, in order, to make that move.
// Where a move is made in steps, it lists those of the next step instead.

import { $, element, svgElement } from "./dom.js";

const HOP_MS = 170;
const TAP_PIXELS = 10; // A finger that moves further than this is scrolling.
const HOLD_MS = 250; // A finger picks up a piece once it has rested on it for this long.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const centre = (node) => [Number(node.dataset.x), Number(node.dataset.y)];
const at = ([x, y]) => `translate(${x}px, ${y}px)`;

export class Board {
  constructor(holder, { onMove, onStep }) {
    Object.assign(this, { holder, onMove, onStep });
    this.cells = new Map();
    this.gestures = [];
    this.touched = [];
    holder.addEventListener("pointerdown", (event) => this.press(event));
    holder.addEventListener("pointermove", (event) => this.drag(event));
    holder.addEventListener("pointerup", (event) => this.release(event));
    holder.addEventListener("pointercancel", () => this.drop());
    holder.addEventListener("keydown", (event) => this.key(event));
    // Dragging a piece with a finger must not scroll the page.
    holder.addEventListener("touchmove", (event) => this.held && event.preventDefault(), { passive: false });
  }

  show(view, { playable, animate }) {
    const focused = this.holder.contains(document.activeElement) && document.activeElement.dataset.cell;
    this.svg = new DOMParser().parseFromString(view.svg, "image/svg+xml").documentElement;
    this.holder.replaceChildren(this.svg);
    const byName = (kind) => new Map([...this.svg.querySelectorAll(kind)].map((node) => [node.dataset.cell, node]));
    [this.cells, this.pieces] = [byName(".cell"), byName(".piece")];
    this.view = view;
    const wholeMoves = view.legal.flatMap(({ gestures, ...move }) => gestures.map((path) => ({ ...move, path })));
    this.gestures = playable ? view.steps ?? wholeMoves : [];
    [this.touched, this.hinted, this.held, this.tap] = [[], [], null, null];
    for (const [name, cell] of this.cells) {
      const piece = this.pieces.get(name);
      const owner = piece && view.sideNames[Number(piece.classList.contains("side1"))];
      cell.setAttribute("role", "button");
      const kind = piece?.querySelector(".crown") ? "king" : piece?.querySelector("text")?.dataset.figure;
      cell.setAttribute("aria-label", `${name}, ${[cell.dataset.count, owner, kind].filter(Boolean).join(" ") || "empty"}`);
    }
    this.putCursor(this.cells.get(focused) ?? this.cells.get(this.gestures[0]?.path[0]) ?? [...this.cells.values()][0], focused);
    this.mark();
    const moved = view.last.length > 1 && !this.svg.matches(".backgammon") && this.pieces.get(view.last.at(-1));
    if (animate && moved && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
      const hops = view.last.map((name) => ({ transform: at(centre(this.cells.get(name))) }));
      this.svg.append(moved);
      moved.animate(hops, { duration: HOP_MS * (hops.length - 1), easing: "ease-in-out" });
    }
  }

  hint(move) {
    this.hinted = this.view.legal.find((legal) => legal.move === move)?.gestures[0] ?? [];
    this.mark();
  }

  // Return the gestures that begin with the cells touched so far.
  matchingGestures() {
    return this.gestures.filter(({ path }) => this.touched.every((name, index) => path[index] === name));
  }

  // Add a cell to the selection, and play the move if that completes a gesture.
  touch(cell) {
    const { cell: name, group } = cell.dataset;
    const fits = (step) => step === name || (group && this.cells.get(step).dataset.group === group);
    const next = this.matchingGestures().find(({ path }) => fits(path[this.touched.length]));
    const ending = this.matchingGestures().filter(({ path }) => path.at(-1) === name && path[0] !== name);
    if (next) this.touched.push(next.path[this.touched.length]);
    else if (this.touched.length && new Set(ending.map(({ move }) => move)).size === 1) this.touched = [...ending[0].path];
    else this.touched = this.gestures.some(({ path }) => path[0] === name) ? [name] : [];
    const whole = this.matchingGestures().filter(({ path }) => path.length === this.touched.length);
    this.mark();
    if (whole.length > 1) this.choose(whole);
    else if (whole.length) this.complete(whole[0]);
  }

  complete({ move, path }) {
    this.gestures = [];
    if (move) this.onMove(move);
    else this.onStep(path);
  }

  // Ask which is meant of the moves that share a gesture, as a pawn's promotions do.
  choose(gestures) {
    const dialog = $("#choose");
    $("#choices").replaceChildren(...gestures.toSorted((one, other) => one.choice.codePointAt(0) - other.choice.codePointAt(0)).map((gesture) => {
      const onclick = () => {
        this.complete(gesture);
        dialog.close();
      };
      return element("button", { onclick }, gesture.choice);
    }));
    dialog.onclose = () => this.gestures.length && this.clearSelection();
    dialog.showModal();
  }

  // Highlight the last move, the hint, the selection and the cells that can be touched next.
  mark() {
    const next = new Set(this.matchingGestures().map(({ path }) => path[this.touched.length]));
    const isPicking = !this.touched.length && this.gestures.some(({ path }) => path.length > 1);
    for (const dot of this.svg.querySelectorAll(".dot")) dot.remove();
    for (const [name, cell] of this.cells) {
      cell.classList.toggle("last", this.view.last.includes(name));
      cell.classList.toggle("hinted", this.hinted.includes(name));
      cell.classList.toggle("chosen", this.touched.includes(name));
      cell.classList.toggle("movable", isPicking && next.has(name));
      cell.classList.toggle("forced", isPicking && next.has(name) && this.view.mustCapture);
      cell.classList.toggle("target", !isPicking && next.has(name));
      cell.classList.toggle("marked", this.view.marked.includes(name));
      if (next.has(name)) this.addDot(cell, isPicking ? "origin" : this.isCaptured(name) ? "capture" : "");
      if (this.view.ending && this.view.marked.includes(name)) this.addDot(cell, "decisive");
    }
    for (const piece of this.pieces.values()) {
      piece.style.transform = "";
      piece.classList.toggle("taken", this.isJumped(piece));
      if (this.isJumped(piece)) this.addDot(piece, "capture");
    }
    const moving = this.touched.length > 1 && this.pieces.get(this.touched[0]);
    if (moving) moving.style.transform = at(centre(this.cells.get(this.touched.at(-1))));
  }

  // Draw a spot on an empty cell, or a ring of this kind round a cell's piece.
  addDot(cell, kind) {
    const [cx, cy] = centre(kind ? this.pieces.get(cell.dataset.cell) ?? cell : cell);
    this.svg.append(svgElement("circle", { class: `dot ${kind}`, cx, cy, r: kind ? 43 : 12 }));
  }

  isCaptured(name) {
    return this.touched.length > 0 && this.pieces.get(name)?.classList.contains(`side${1 - this.view.side}`);
  }

  isJumped(piece) {
    if (!this.svg.matches(".checkered")) return false;
    const stops = this.touched.map((name) => centre(this.cells.get(name)));
    const [x, y] = centre(piece);
    return stops.slice(1).some(([endX, endY], hop) => {
      const [startX, startY] = stops[hop];
      const isInLine = (x - startX) * (endY - y) === (y - startY) * (endX - x);
      return isInLine && (x - startX) * (endX - x) + (y - startY) * (endY - y) > 0;
    });
  }

  cellUnder(event) {
    return document.elementFromPoint(event.clientX, event.clientY)?.closest(".cell");
  }

  press(event) {
    const cell = this.cellUnder(event);
    if (!cell || event.button || !this.gestures.length) return;
    if (event.pointerType === "mouse") return this.pickUp(cell, event);
    // A finger may be starting to scroll, so it plays only when it lifts again, and drags only after a rest.
    const tap = this.tap = { cell, x: event.clientX, y: event.clientY };
    if (this.onlyPicksUp(cell.dataset.cell)) setTimeout(() => this.tap === tap && this.pickUp(cell, event), HOLD_MS);
  }

  pickUp(cell, { pointerId }) {
    if (cell.dataset.cell !== this.touched.at(-1)) this.touch(cell);
    if (this.gestures.length && !$("#choose").open && cell.dataset.cell === this.touched.at(-1) && this.pieces.has(this.touched[0])) {
      this.held = this.pieces.get(this.touched[0]);
      this.svg.append(this.held);
      this.holder.setPointerCapture(pointerId);
    }
  }

  onlyPicksUp(name) {
    const isTarget = this.touched.length && this.matchingGestures().some(({ path }) => path.slice(this.touched.length).includes(name));
    return name === this.touched.at(-1) || (!isTarget && this.gestures.some(({ path }) => path[0] === name && path.length > 1));
  }

  drag(event) {
    if (this.tap && Math.hypot(event.clientX - this.tap.x, event.clientY - this.tap.y) > TAP_PIXELS) this.tap = null;
    if (!this.held) return;
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    this.held.style.transform = at([point.x, point.y]);
  }

  release(event) {
    if (!this.held && !this.tap) return;
    const cell = this.held ? this.cellUnder(event) : this.tap.cell;
    this.drop();
    if (cell && cell.dataset.cell !== this.touched.at(-1)) this.touch(cell);
  }

  drop() {
    this.held = this.tap = null;
    this.mark();
  }

  clearSelection() {
    this.touched = [];
    this.mark();
  }

  key(event) {
    const cell = event.target.closest(".cell");
    if (!cell) return;
    if (event.key in ARROWS) this.putCursor(this.neighbour(cell, ARROWS[event.key]), true);
    else if (event.key === "Enter" || event.key === " ") this.touch(cell);
    else if (event.key === "Escape") this.clearSelection();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  // Return the nearest cell in a direction. Left and right stay in the row, but up and down may move diagonally,
  // because the playable squares of checkers are staggered.
  neighbour(cell, [dx, dy]) {
    const [x, y] = centre(cell);
    const cost = (other) => {
      const [ox, oy] = centre(other);
      const ahead = (ox - x) * dx + (oy - y) * dy;
      return ahead <= 0 || (dx && oy !== y) ? Infinity : 3 * ahead + Math.abs(ox - x);
    };
    return [...this.cells.values()].reduce((best, other) => (cost(other) < cost(best) ? other : best), cell);
  }

  // Move the keyboard cursor. Only its cell can be reached with the Tab key (a roving tabindex).
  putCursor(cell, focus) {
    for (const other of this.cells.values()) other.setAttribute("tabindex", other === cell ? 0 : -1);
    if (focus) cell.focus({ preventScroll: true });
  }
}
