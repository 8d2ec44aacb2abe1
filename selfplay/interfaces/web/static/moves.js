// This module draws the move list with its side lines, and the graph of a reviewed game.

import { $, element, showText, svgElement } from "./dom.js";
import { forkOf, mainLine, markOf, nextOf, sideLinesAt } from "./tree.js";

const GRAPH = { width: 340, height: 56, margin: 5 };
const MARK_NAMES = { "?!": "dubious", "?": "mistake", "??": "blunder" };
const CLOCKS = { clk: "Time left", emt: "Time taken" };
const NUMBERED_MARKS = ["!", "?", "!!", "??", "!?", "?!"]; // PGN writes these as $1 to $6.

export function showMoves(game, goTo, { keepScroll = false } = {}) {
  const [list, main, node] = [$("#moves"), mainLine(game), game.nodes[game.at]];
  const scroll = list.scrollTop;
  list.replaceChildren(...rowsOf(game, main, goTo));
  list.scrollTop = keepScroll ? scroll : ($("[aria-current]", list)?.offsetTop ?? 0) - list.clientHeight / 2;
  showGraph(game, main, goTo);
  const { mark, better, judge } = node.review ?? {};
  const comment = node.comment?.replace(/\[%(clk|emt)\s+([\d:.]+)\s*\]/g, (_, kind, time) => `${CLOCKS[kind]} ${time.replace(/^0+:/, "")}.`);
  const remarks = [mark && `${node.label}${mark} Better was ${better.join(" ")}${judge ? ` (${judge})` : ""}.`, node.before?.comment, comment];
  showText($("#comment"), [...remarks, node.cube?.map(([, action]) => action).join(", ")].filter(Boolean).join(" "));
  $("#first").disabled = $("#back").disabled = !game.at;
  $("#last").disabled = $("#forward").disabled = !nextOf(game, game.at);
  $("#main-line").hidden = forkOf(game, game.at) === game.at;
  $("#review").hidden = game.wantsReview;
  $("#review").disabled = !main.length;
}

// Let the person write the comment of the move on the board.
export function editComment(game, onKept) {
  const [dialog, node] = [$("#note"), game.nodes[game.at]];
  $("textarea", dialog).value = node.comment ?? "";
  $("form", dialog).onsubmit = () => {
    Object.assign(node, { comment: $("textarea", dialog).value.trim(), isEdited: true });
    onKept();
  };
  dialog.showModal();
}

// Return the cells of a grid with a column for each side. A side's moves in a row, such as a roll and its play, share
// a cell. Side lines take a whole row, after the move that they replace.
function rowsOf(game, line, goTo) {
  const rows = [];
  let turn;
  for (const [ply, id] of line.entries()) {
    const { side, number } = game.nodes[id];
    if (!turn || side !== game.nodes[line[ply - 1]].side) {
      if (!turn || side === 0) rows.push(element("span", {}, `${number}.`));
      if (!turn && side === 1) rows.push(element("span", {}, "…"));
      rows.push(turn = element("div", { className: "turn" }));
    }
    turn.append(moveButton(game, id, goTo));
    const sideLines = Object.values(sideLinesAt(game, id)).flat();
    rows.push(...sideLines.map((each) => element("div", { className: "side-line" }, ...inline(game, each, goTo))));
    if (sideLines.length) turn = null;
  }
  return rows;
}

// Return a side line as running text, with its own side lines in brackets.
function inline(game, line, goTo) {
  return line.flatMap((id, ply) => {
    const { side, number } = game.nodes[id];
    const isNumbered = !ply || (side === 0 && game.nodes[line[ply - 1]].side === 1);
    const nested = sideLinesAt(game, id).instead.flatMap((each) => ["(", ...inline(game, each, goTo), ")"]);
    return [isNumbered ? `${number}${side ? "…" : "."}` : "", moveButton(game, id, goTo), ...nested];
  });
}

function moveButton(game, id, goTo) {
  const { label, isChance } = game.nodes[id];
  const mark = markOf(game.nodes[id]).replace(/\$[1-6]\b/g, (code) => NUMBERED_MARKS[code[1] - 1]);
  const className = isChance ? "roll" : MARK_NAMES[mark] ?? "";
  const button = element("button", { className, onclick: () => goTo(id) }, label + mark.replace(/^[^!?]/, " $&"));
  if (id === game.at) button.setAttribute("aria-current", "step");
  return button;
}

// Plot the first side's expected result after each move that has been reviewed. A click goes to the nearest move.
function showGraph(game, main, goTo) {
  const { width, height, margin } = GRAPH;
  const x = (ply) => margin + ((width - 2 * margin) * ply) / Math.max(main.length - 1, 1);
  const spots = main.flatMap((id, ply) => {
    const { firstPoints, mark } = game.nodes[id].review ?? {};
    return firstPoints === undefined ? [] : [{ x: x(ply), y: height - margin - (height - 2 * margin) * firstPoints, mark }];
  });
  const [graph, now] = [$("#graph"), x(main.indexOf(forkOf(game, game.at)))];
  graph.toggleAttribute("hidden", !game.wantsReview);
  graph.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const curve = spots.map((spot) => `${spot.x},${spot.y}`).join(" ");
  graph.replaceChildren(
    svgElement("polygon", { points: spots.length ? `${spots[0].x},${height / 2} ${curve} ${spots.at(-1).x},${height / 2}` : "" }),
    svgElement("path", { d: `M0 ${height / 2} H${width} M${now} 0 V${height}` }),
    svgElement("polyline", { points: curve }),
    ...spots.filter(({ mark }) => mark).map((spot) => svgElement("circle", { cx: spot.x, cy: spot.y, r: 3.5, class: MARK_NAMES[spot.mark] })),
  );
  graph.onclick = ({ clientX }) => {
    const box = graph.getBoundingClientRect();
    const share = (((clientX - box.left) * width) / box.width - margin) / (width - 2 * margin);
    goTo(main[Math.round(Math.max(0, Math.min(share, 1)) * (main.length - 1))]);
  };
}
