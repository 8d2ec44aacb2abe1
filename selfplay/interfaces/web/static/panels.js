// These functions write the text around the board: the players, the game's heading and rules, and whose turn it is.

import { $, element, showText } from "./dom.js";
import { forkOf, mainLine, pathTo } from "./tree.js";

const RESULTS = { 1: "1-0", 0: "1/2-1/2", "-1": "0-1" };

export const namesOf = (game) => game.names ?? game.players.map((player) => player ?? "You");
export const resultOf = (game) => RESULTS[game.result] ?? "*";
export const eventOf = ({ tags }) => [tags.Event, tags.Site, tags.Date].filter((text) => text && !text.startsWith("?")).join(", ");

export function showPlayers(game, view, strengths) {
  const names = namesOf(game);
  for (const [id, side] of [["#bottom-player", game.bottom], ["#top-player", 1 - game.bottom]]) {
    const about = [view.sideNames[side], view.counts[side], strengths[side]];
    $(`${id} i`).style.background = view.colours[side];
    $(`${id} b`).replaceChildren(element("bdi", { title: names[side] }, names[side]));
    $(`${id} span`).textContent = about.filter((part) => part && part !== names[side]).join(" · ");
    $(id).classList.toggle("to-move", !view.ending && view.side === side);
  }
  const areAlike = view.colours[0] === view.colours[1];
  $("#bar").style.background = areAlike ? "#888" : view.colours[1 - game.bottom];
  $("#bar div").style.background = view.colours[game.bottom];
  $("#bar").setAttribute("aria-label", `${view.sideNames[game.bottom]}'s expected share of the points`);
}

export function showHeading(game, view) {
  $("#game-name").textContent = game.game;
  showText($("#record"), game.names && [recordedResult(game, view), eventOf(game)].filter(Boolean).join(" · "));
  showText($("#rules"), `${view.rules} ${view.clicks}`.trim());
  $("#position").value = view.text;
}

function recordedResult(game, { sideNames }) {
  const words = { 1: `${sideNames[0]} won`, 0: "a draw", "-1": `${sideNames[1]} won` }[game.result];
  return words ? `${resultOf(game)}, ${words}` : "No result";
}

export function statusOf(game, view) {
  const [side, player] = [view.sideNames[view.side], game.players[view.side]];
  const you = game.players.filter(Boolean).length === 1 ? game.players.indexOf(null) : -1;
  if (view.ending) return view.endingsFor[you] ?? view.ending;
  const remark = view.remark || (view.mustCapture && "a capture is forced") || (view.mustPass && "there is none, so pass");
  const sentence = (turn) => [view.news, `${turn}${remark ? `: ${remark}` : ""}.`].filter(Boolean).join(" ");
  if (game.isPaused || game.recorded) {
    const [ply, isMain] = [pathTo(game, game.at).length, forkOf(game, game.at) === game.at];
    return sentence(`${side} to ${view.isChance ? "roll" : "move"}, ${isMain ? `at ply ${ply} of ${mainLine(game).length}` : "in a side line"}`);
  }
  if (view.isChance) return `${side} rolls…`;
  if (player) return `${view.news} ${player} is thinking…`.trim();
  return sentence(you < 0 ? `${side} to move` : "Your move");
}
