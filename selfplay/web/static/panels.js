// These functions draw the panels around the board: the players, the move list and the analysis.

import { $, element, showText } from "./dom.js";

export function showPlayers(view, bottom, names, strengths) {
  for (const [id, side] of [["#bottom-player", bottom], ["#top-player", 1 - bottom]]) {
    $(`${id} i`).style.background = view.colours[side];
    $(`${id} b`).textContent = names[side];
    $(`${id} span`).textContent = [view.sides[side], strengths[side]].filter((part) => part && part !== names[side]).join(" · ");
    $(id).classList.toggle("to-move", !view.ending && view.side === side);
  }
  const areAlike = view.colours[0] === view.colours[1];
  $("#bar").style.background = areAlike ? "#888" : view.colours[1 - bottom];
  $("#bar div").style.background = view.colours[bottom];
  $("#bar").setAttribute("aria-label", `${view.sides[bottom]}'s expected share of the points`);
}

export function showMoves(game, goTo) {
  const list = $("#moves");
  list.replaceChildren(...game.moves.flatMap((move, index) => {
    const button = element("button", { onclick: () => goTo(index + 1) }, move);
    if (index + 1 === game.ply) button.setAttribute("aria-current", "step");
    return index % 2 ? [button] : [element("span", {}, `${index / 2 + 1}.`), button];
  }));
  list.scrollTop = ($("[aria-current]", list)?.offsetTop ?? 0) - list.clientHeight / 2;
  showText($("#comment"), game.comments[game.ply]);
  $("#first").disabled = $("#back").disabled = game.ply === 0;
  $("#last").disabled = $("#forward").disabled = game.ply === game.moves.length;
}

// Set the evaluation bar. `points` is the expected result for the side at the bottom, from 0 to 1.
export function showBar(points) {
  $("#bar div").style.height = `${100 * points}%`;
  $("#bar").setAttribute("aria-valuenow", Math.round(100 * points));
}

export function showRanking(analysis, view, play) {
  $("#analysis").classList.remove("stale");
  $("#analysis-about").textContent = analysis ? `for ${view.sides[view.side]}, depth ${analysis.depth}` : "";
  $("#line").replaceChildren(...(analysis ? [element("b", {}, "Expects "), analysis.moves[0].line.join("  ").replaceAll("-", "\u2011")] : []));
  $("#ranking").replaceChildren(...(analysis?.moves ?? []).map(({ move, score, points, line }) => {
    const fill = element("div");
    fill.style.width = `${100 * points}%`;
    const parts = [element("span", {}, move), element("div", { className: "track" }, fill), element("span", {}, score)];
    return element("button", { title: line.join(" "), disabled: !play, onclick: () => play(move) }, ...parts);
  }));
}

export function showExact({ verdict, best }) {
  showText($("#exact"), verdict && `Solved. ${verdict} Best: ${best.join(", ")}`);
}
