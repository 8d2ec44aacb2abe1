// This module runs the game. The game is kept in sessionStorage, so it survives a reload and each tab has its own.

import { Board } from "./board.js";
import { keepsOwnLimit, openFile, openSetup } from "./dialogs.js";
import { $, ask, element, showText } from "./dom.js";
import { showBar, showExact, showMoves, showPlayers, showRanking } from "./panels.js";

const STORED = "selfplay-game-1";
// A computer player's move waits at least this long, so that a person can follow the game.
const PAUSE_MS = { replying: 300, watching: 700 };

const board = new Board($("#board"), (move) => play(move, false));
let setup; // This holds the games and strengths that the server offers.
let game; // This is the current game; `begin` creates it.
let view; // This is the server's description of the position on the board.
// This increases whenever the position changes, so that late replies about an earlier position can be ignored.
let latestVersion = 0;

const requestBody = (ply = game.ply) => ({ game: game.game, start: game.start, moves: game.moves.slice(0, ply) });
const isWatching = () => game.players.every(Boolean);
const isPlayable = () => !view.ending && !game.players[view.side];
const names = () => game.names ?? game.players.map((player) => player ?? "You");
const adviser = () => game.players[view.side] ?? game.players.find(Boolean);
const report = (failure) => showText($("#error"), failure.message);
const store = () => sessionStorage.setItem(STORED, JSON.stringify(game));

// Start a game. `players` has a name for each side, or null where a person plays. `ply` is the number of moves played
// in the position on the board.
function begin(settings) {
  const kept = { strength: game?.strength ?? setup.first.strength, showsAnalysis: game?.showsAnalysis ?? true };
  game = { ...kept, moves: [], comments: {}, tags: {}, players: [null, null], ply: 0, isPaused: false, ...settings };
  game.bottom = Math.max(game.players.indexOf(null), 0);
  showBar(0.5);
  return refresh();
}

// Show the current position, and let a computer player move if it is its turn. `known` is a view already fetched.
async function refresh({ animate = false, known } = {}) {
  const version = ++latestVersion;
  store();
  document.body.dataset.ready = false;
  try {
    const answer = known ?? await ask("position", { ...requestBody(), bottom: game.bottom });
    if (version !== latestVersion) return;
    view = answer;
    show(animate);
    analyse(version).catch(report);
    if (!view.ending && game.players[view.side] && game.ply === game.moves.length && !game.isPaused) await reply(version);
    else document.body.dataset.ready = true;
  } catch (failure) {
    if (version !== latestVersion) return;
    report(failure);
    $("#status").textContent = "The game has stopped.";
    $("#extra-moves").replaceChildren(element("button", { className: "primary", onclick: () => refresh() }, "Try again"));
  }
}

function show(animate) {
  const hasStrength = (player) => player && !["random", "perfect"].includes(player) && !keepsOwnLimit(setup, game.game, player);
  const strengths = game.players.map((player) => (hasStrength(player) ? game.strength : ""));
  board.show(view, { playable: isPlayable(), animate });
  showPlayers(view, game.bottom, names(), strengths);
  showMoves(game, goTo);
  showText($("#error"), "");
  $("#status").textContent = status();
  $("#game-name").textContent = game.game;
  showText($("#rules"), view.rules);
  $("#position").value = view.text;
  $("#undo").disabled = undoPly() < 0;
  $("#hint").disabled = !isPlayable();
  $("#typed input").disabled = isWatching();
  $("#undo").hidden = $("#hint").hidden = $("#typed").hidden = isWatching();
  $("#flip").hidden = !view.turns;
  Object.assign($("#pause"), { hidden: !isWatching(), disabled: Boolean(view.ending), textContent: game.isPaused ? "Go on" : "Pause" });
  const offBoard = isPlayable() ? view.legal.filter(({ gestures }) => !gestures.length) : [];
  $("#extra-moves").replaceChildren(...offBoard.map(({ move }) => element("button", { className: "primary", onclick: () => play(move) }, move)));
}

function status() {
  const [side, player] = [view.sides[view.side], game.players[view.side]];
  if (view.ending) return view.ending;
  if (game.ply < game.moves.length || game.isPaused) return `${side} to move, at ply ${game.ply} of ${game.moves.length}.`;
  if (player) return `${player} is thinking…`;
  const turn = game.players.some(Boolean) ? "Your move" : `${side} to move`;
  return view.mustCapture ? `${turn}: a capture is forced.` : `${turn}.`;
}

async function analyse(version) {
  $("#show-analysis").checked = game.showsAnalysis;
  $("#analysis").hidden = !game.showsAnalysis;
  $("#analysis").classList.add("stale");
  $("#bar").classList.toggle("off", !game.showsAnalysis);
  for (const button of document.querySelectorAll("#ranking button")) button.disabled = true;
  showExact({});
  if (view.ending || !game.showsAnalysis) {
    if (view.ending) showBar((1 + (game.bottom ? -view.result : view.result)) / 2);
    return showRanking(null);
  }
  const asked = requestBody();
  const analysis = await ask("analysis", { ...asked, player: adviser() });
  if (version !== latestVersion) return;
  showRanking(analysis, view, isPlayable() && play);
  showBar(view.side === game.bottom ? analysis.moves[0].points : 1 - analysis.moves[0].points);
  const exact = await ask("exact", asked);
  if (version === latestVersion) showExact(exact);
}

async function reply(version) {
  const pause = new Promise((resume) => setTimeout(resume, isWatching() ? PAUSE_MS.watching : PAUSE_MS.replying));
  const [{ move }] = await Promise.all([ask("move", { ...requestBody(), player: game.players[view.side], strength: game.strength }), pause]);
  if (version === latestVersion) await play(move);
}

// Play a move, which the server checks and expands to full notation. Any later moves are dropped, unless no computer
// player takes part and this is the game's next move anyway.
async function play(move, animate = true) {
  const version = ++latestVersion;
  document.body.dataset.ready = false;
  try {
    const known = await ask("position", { ...requestBody(), moves: [...requestBody().moves, move], bottom: game.bottom });
    if (version !== latestVersion) return;
    if (game.moves[game.ply] !== known.moves.at(-1) || game.players.some(Boolean)) truncateAt(game.ply, known.moves);
    game.ply += 1;
    await refresh({ animate, known });
  } catch (failure) {
    await refresh();
    report(failure);
  }
}

function truncateAt(ply, moves = game.moves.slice(0, ply)) {
  const comments = Object.fromEntries(Object.entries(game.comments).filter(([after]) => after <= ply));
  Object.assign(game, { moves, comments, result: null });
}

function goTo(ply) {
  if (ply < 0 || ply > game.moves.length || ply === game.ply) return;
  const animate = ply === game.ply + 1;
  game.ply = ply;
  game.isPaused = isWatching();
  refresh({ animate });
}

// Return the ply at which a person last had the move, or -1 if there is none.
const undoPly = () => view.movers.slice(0, game.ply).findLastIndex((side) => !game.players[side]);

async function hint() {
  const version = latestVersion;
  const [{ moves }, { best }] = await Promise.all([ask("analysis", { ...requestBody(), player: adviser() }), ask("exact", requestBody())]);
  if (version !== latestVersion) return;
  const { move } = moves.find((ranked) => !best || best.includes(ranked.move));
  board.hint(move);
  $("#status").textContent = `Try ${move}.`;
}

async function save() {
  const tags = { Event: "selfplay play", ...Object.fromEntries(view.sides.map((side, index) => [side, names()[index]])), ...game.tags };
  const { text } = await ask("download", { ...requestBody(game.moves.length), tags, comments: game.comments, result: game.result });
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  element("a", { href, download: game.game + view.recordSuffix }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

function change(settings) {
  Object.assign(game, settings);
  refresh();
}

const actions = {
  new: () => openSetup(game, begin),
  open: () => $("#file").click(),
  save,
  hint,
  undo: () => {
    truncateAt(undoPly());
    change({ ply: game.moves.length });
  },
  flip: () => change({ bottom: 1 - game.bottom }),
  pause: () => change({ isPaused: !game.isPaused, ply: game.moves.length }),
  "show-analysis": () => change({ showsAnalysis: !game.showsAnalysis }),
  position: () => $("#position").select(),
  first: () => goTo(0),
  back: () => goTo(game.ply - 1),
  forward: () => goTo(game.ply + 1),
  last: () => goTo(game.moves.length),
};
for (const [id, act] of Object.entries(actions)) $(`#${id}`).onclick = () => Promise.resolve().then(act).catch(report);

$("#file").onchange = async ({ target }) => {
  await openFile(target.files[0], begin).catch(report);
  target.value = "";
};
$("#typed").onsubmit = (event) => {
  event.preventDefault();
  const input = $("#typed input");
  if (!input.value.trim() || !isPlayable()) return;
  play(input.value);
  input.value = "";
};
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last" }[event.key];
  if (!step || event.altKey || event.metaKey || event.target.closest("input, dialog")) return;
  event.preventDefault();
  actions[step]();
});

try {
  setup = await ask("setup");
  game = JSON.parse(sessionStorage.getItem(STORED));
  // Start a new game if the server has been restarted with a different game or player.
  const launch = JSON.stringify(setup.first);
  const isSameLaunch = sessionStorage.getItem(`${STORED}-launch`) === launch;
  sessionStorage.setItem(`${STORED}-launch`, launch);
  await (game && isSameLaunch ? refresh() : begin(structuredClone(setup.first)));
} catch (failure) {
  report(failure);
}
