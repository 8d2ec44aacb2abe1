// This module shows what the computer thinks: the bar, the ranked moves, and the review of the whole game.
// Every score is for the side that moves first, and one player gives all the opinions, so that they can be compared.

import { $, ask, element, showText } from "./dom.js";
import { mainLine, nextOf } from "./tree.js";

const reviewing = new WeakSet(); // These are the games whose review is under way.

export const searches = (player) => Boolean(player) && !["random", "perfect"].includes(player);
const adviserOf = (game) => game.players.find(searches);

export async function analyse(game, view, body, isCurrent, play) {
  $("#show-analysis").checked = game.showsAnalysis;
  $("#analysis").hidden = !game.showsAnalysis;
  $("#bar").classList.toggle("off", !game.showsAnalysis);
  $("#analysis").classList.add("stale");
  for (const button of document.querySelectorAll("#ranking button")) button.disabled = true;
  showText($("#exact"), "");
  if (view.ending) showBar(game, (1 + view.result) / 2);
  if (view.ending || view.isChance || !game.showsAnalysis) return showRanking(game, []);

  const analysis = await ask("analysis", { ...body, player: adviserOf(game) });
  if (!isCurrent()) return;
  showRanking(game, analysis.moves, play, `${analysis.player}, depth ${analysis.depth}; + is good for ${view.sideNames[0]}`);

  const exact = await ask("exact", { ...body, ranks: true });
  if (!isCurrent() || !exact.verdict) return;
  const best = exact.moves.filter(({ move }) => exact.best.includes(move));
  showText($("#exact"), `Solved. ${exact.verdict} Best: ${best.map(({ labels }) => labels[0]).join(", ")}`);
  const unsolved = analysis.moves.filter(({ move }) => !exact.moves.some((solved) => solved.move === move));
  const worse = unsolved.map((ranked) => ({ ...ranked, firstScore: "worse", firstPoints: view.side }));
  showRanking(game, [...exact.moves, ...worse], play, "with perfect play");
}

// Return the best of the moves that `view` allows, which may be only those that complete a move under way.
export async function bestMove(game, view, body) {
  const [{ moves }, { best }] = await Promise.all([ask("analysis", { ...body, player: adviserOf(game) }), ask("exact", body)]);
  const allowed = moves.filter(({ move }) => view.legal.some((legal) => legal.move === move));
  return allowed.find(({ move }) => best?.includes(move)) ?? allowed[0];
}

// Have each move of the main line judged, one at a time, if the game asks for that. `onJudged` follows each answer.
export async function review(game, requestFor, isCurrent, onJudged) {
  if (!game.wantsReview || reviewing.has(game)) return;
  reviewing.add(game);
  try {
    const isWaiting = (id) => !game.nodes[id].review && !game.nodes[id].isChance;
    for (let id; isCurrent() && (id = mainLine(game).find(isWaiting));) {
      game.nodes[id].review = await ask("review", { ...requestFor(id), player: adviserOf(game) });
      if (isCurrent()) onJudged();
    }
  } finally {
    reviewing.delete(game);
  }
}

// Set the bar. `firstPoints` is the first side's expected result, from 0 to 1.
function showBar(game, firstPoints) {
  const points = game.bottom ? 1 - firstPoints : firstPoints;
  $("#bar div").style.height = `${100 * points}%`;
  $("#bar").setAttribute("aria-valuenow", Math.round(100 * points));
}

function showRanking(game, moves, play, about = "") {
  const played = game.nodes[nextOf(game, game.at)]?.move;
  const place = moves.findIndex(({ move }) => move === played);
  $("#analysis").classList.remove("stale");
  showText($("#analysis-about"), about);
  showText($("#line"), moves[0]?.labels.length > 1 && `Expects ${moves[0].labels.join("  ").replaceAll("-", "\u2011")}`);
  showText($("#played"), place >= 0 && `Played ${moves[place].labels[0]} (${moves[place].firstScore}), number ${place + 1} of ${moves.length}.`);
  $("#ranking").replaceChildren(...moves.map(({ move, firstScore, firstPoints, labels }) => {
    const fill = element("div");
    fill.style.width = `${100 * firstPoints}%`;
    const name = element("span", {}, labels[0], move === played ? element("small", {}, " played") : "");
    const properties = { title: labels.join(" "), className: move === played ? "played" : "", disabled: !play, onclick: () => play(move) };
    return element("button", properties, name, element("div", { className: "track" }, fill), element("span", {}, firstScore));
  }));
  if (moves.length) showBar(game, moves[0].firstPoints);
}
