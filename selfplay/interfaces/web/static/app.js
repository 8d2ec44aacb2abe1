// This module runs the game: it shows a position, takes a person's moves, and asks the server for the others.

import { analyse, bestMove, review, searches } from "./analysis.js";
import { Board } from "./board.js";
import { $, ask, element, report, showText } from "./dom.js";
import { openFile, openGames } from "./games.js";
import { editComment, showMoves } from "./moves.js";
import { namesOf, showHeading, showPlayers, statusOf } from "./panels.js";
import { keepsOwnLimit, openSetup } from "./setup.js";
import { hasMoves, isNewLaunch, store, storedGame } from "./storage.js";
import { follow, forkOf, lineAfter, mainLine, movesOf, newNodes, nextOf, pathTo, promote, written } from "./tree.js";

// A move that no person makes waits at least this long, so that a person can follow the game.
const PAUSE_MS = { rolling: 250, replying: 300, replyingToDice: 900, watching: 700 };

const board = new Board($("#board"), { onMove: (move) => playOwn(move, false, steps), onStep: addStep });
let setup; // This holds the games that the server offers.
let game; // This is the current game; `begin` creates it.
let view; // This is the server's description of the position on the board.
let steps = []; // These are the steps of a move that is under way, as in backgammon.
// This increases whenever the position changes, so that late replies about an earlier position can be ignored.
let latestVersion = 0;

const requestFor = (id) => ({ game: game.game, start: game.start, moves: movesOf(game, pathTo(game, id)) });
const isWatching = () => game.players.every(Boolean);
const isAutomatic = () => !view.ending && (view.isChance || Boolean(game.players[view.side]));
const isPlayable = () => !view.ending && !isAutomatic();
const isOwnChoice = (id) => !game.nodes[id].isChance && !game.players[game.nodes[id].side];
const lastOwnMove = () => game.nodes[pathTo(game, game.at).findLast(isOwnChoice)];

// Start a game. A game is plain data, so that it can be stored. It has these fields:
//   game, start          the game's name, and its first position as text
//   nodes, at, recorded  its tree of moves (see tree.js), the node on the board, and the number of moves from a file
//   players, strength    a name for each side, or null where a person plays; and how far those players search
//   names, tags, result  what a file says about it; only a game from a file has `names`
//   id                   when it began, which also identifies it in storage
//   bottom, isPaused, showsAnalysis, wantsReview    how it is being viewed
function begin({ moves = [], comments, marks, unplayed, properties, cube, variations, ...settings }) {
  const kept = { strength: game?.strength ?? setup.first.strength, showsAnalysis: game?.showsAnalysis ?? true };
  const [recorded, at] = settings.names ? [moves.length, 0] : [0, moves.length];
  const nodes = newNodes({ moves, comments, marks, unplayed, properties, cube, variations });
  const started = { id: Date.now(), nodes, at, recorded, isPaused: recorded > 0 };
  const made = { ...kept, tags: {}, players: [null, null], wantsReview: recorded > 0, ...settings, ...started };
  return resume({ ...made, bottom: Math.max(made.players.indexOf(null), 0) });
}

// Put a game on the board. The server may have been started again since, without that game or its players.
async function resume(earlier) {
  document.body.dataset.ready = false;
  const offered = await ask("game", { game: earlier.game }).catch(() => null);
  if (!offered && earlier.game !== setup.first.game) {
    await begin(structuredClone(setup.first));
    return showNotice(`This server lacks ${earlier.game}. Start selfplay play with that --game, and find yours under Games.`);
  }
  const missing = earlier.players.find((player) => player && offered?.players.includes(player) === false);
  if (missing) earlier.players = earlier.players.map((player) => (player && !offered.players.includes(player) ? offered.players[0] : player));
  [game, steps] = [earlier, []];
  showNotice(missing && `This server lacks ${missing}, so ${offered.players[0]} plays on.`);
  return refresh();
}

function showNotice(text, offersLaunch = false) {
  $("#notice span").textContent = text || "";
  [$("#notice").hidden, $("#start-launched").hidden] = [!text, !offersLaunch];
}

// Show the current position, and make the next move if no person is to make it. `known` is a view already fetched.
async function refresh({ animate = false, known } = {}) {
  const version = ++latestVersion;
  const isCurrent = () => version === latestVersion;
  document.body.dataset.ready = false;
  try {
    store(game);
    const isNewEnd = ({ move, label, children }) => move && !label && !children.length;
    await Promise.all(game.nodes.map((node, id) => isNewEnd(node) && describe(id)));
    const answer = known ?? await describe(game.at, { steps });
    if (!isCurrent()) return;
    view = answer;
    show(animate);
    analyse(game, view, requestFor(game.at), isCurrent, isPlayable() && playOwn).catch(report);
    startReview();
    if (isAutomatic() && !game.isPaused) await playAutomatic(isCurrent);
    else document.body.dataset.ready = true;
  } catch (failure) {
    if (!isCurrent()) return;
    report(failure);
    $("#status").textContent = "The game has stopped, and is kept.";
    $("#play-on").hidden = false;
    $("#extra-moves").replaceChildren(element("button", { className: "primary", onclick: acting(refresh) }, "Try again"));
  }
}

// Fetch the view of a node's position, and note on the way there how the move list shows each move.
async function describe(id, more = {}) {
  const [{ nodes }, path] = [game, pathTo(game, id)];
  const answer = await ask("position", { ...requestFor(id), bottom: game.bottom, ...more });
  for (const [ply, each] of path.entries()) Object.assign(nodes[each], answer.plies[ply]);
  return answer;
}

function show(animate) {
  const hasStrength = (player) => searches(player) && !keepsOwnLimit(setup, game.game, player);
  board.show(view, { playable: isPlayable(), animate });
  showPlayers(game, view, game.players.map((player) => (hasStrength(player) ? game.strength : "")));
  showHeading(game, view);
  showMoves(game, goTo);
  $("#status").textContent = statusOf(game, view);
  $("#undo").disabled = !lastOwnMove() && !steps.length;
  $("#redo").disabled = !nextOf(game, game.at);
  $("#hint").disabled = !isPlayable();
  for (const id of ["undo", "redo", "hint", "typed"]) $(`#${id}`).hidden = isWatching();
  $("#flip").hidden = !view.turns;
  $("#play-on").hidden = !game.names || Boolean(view.ending);
  Object.assign($("#pause"), { hidden: !isWatching(), disabled: Boolean(view.ending), textContent: game.isPaused ? "Go on" : "Pause" });
  const buttons = isPlayable() ? view.legal.filter(({ gestures }) => !gestures.length).map(({ move }) => [move, () => playOwn(move)]) : [];
  if (isAutomatic() && game.isPaused && !isWatching()) buttons.push([view.isChance ? "Roll" : "Go on", actions.pause]);
  $("#extra-moves").replaceChildren(...buttons.map(([text, act]) => element("button", { className: "primary", onclick: acting(act) }, text)));
}

function startReview() {
  const reviewed = game;
  review(game, requestFor, () => game === reviewed, () => {
    store(game);
    showMoves(game, goTo, { keepScroll: true });
  }).catch(report);
}

// Make a move of the dice or of a computer player. One that was made here before is made again.
async function playAutomatic(isCurrent) {
  const [body, made] = [requestFor(game.at), game.nodes[nextOf(game, game.at)]];
  const kind = view.isChance ? "rolling" : game.nodes[game.at].isChance ? "replyingToDice" : isWatching() ? "watching" : "replying";
  const asked = made ?? (view.isChance ? ask("roll", body) : ask("move", { ...body, player: game.players[view.side], strength: game.strength }));
  const [{ move }] = await Promise.all([asked, new Promise((go) => setTimeout(go, PAUSE_MS[kind]))]);
  if (isCurrent()) await play(move);
}

function playOwn(move, animate, made) {
  showText($("#error"), "");
  return play(move, animate, made);
}

// Play a move, which the server checks and expands to full notation. `made` holds its steps, but for the last.
async function play(move, animate = true, made = []) {
  const [version, body] = [++latestVersion, requestFor(game.at)];
  document.body.dataset.ready = false;
  try {
    const known = await ask("position", { ...body, moves: [...body.moves, move], bottom: game.bottom });
    if (version !== latestVersion) return;
    Object.assign(game, { at: follow(game, game.at, known.moves.at(-1)), isPaused: false });
    Object.assign(game.nodes[game.at], known.plies.at(-1), { end: { result: known.result }, steps: made });
    steps = [];
    await refresh({ animate, known });
  } catch (failure) {
    if (version !== latestVersion) return;
    game.isPaused = isAutomatic(); // Otherwise a move that fails would be tried for ever.
    await refresh();
    report(failure);
  }
}

function addStep(path) {
  steps.push(path);
  refresh();
}

// Show another position of the game. Play goes on by itself only at the end of a person's game.
function goTo(id, made = []) {
  if (id === undefined || id === game.at) return;
  const animate = game.nodes[id].parent === game.at;
  Object.assign(game, { at: id, isPaused: isWatching() || game.recorded > 0 || Boolean(nextOf(game, id)) });
  steps = [...made];
  refresh({ animate });
}

function change(settings) {
  Object.assign(game, settings);
  refresh();
}

async function hint() {
  const version = latestVersion;
  const { move, labels } = await bestMove(game, view, requestFor(game.at));
  if (version !== latestVersion) return;
  board.hint(move);
  $("#status").textContent = `Try ${labels[0]}.`;
}

// Save the game, with the line on the board as its main line unless it has one from a file.
async function save() {
  promote(game, game.at);
  showMoves(game, goTo);
  const [main, { sides, recordSuffix }] = [mainLine(game), await describe(0)];
  const players = Object.fromEntries(sides.map((side, index) => [side, namesOf(game)[index]]));
  // Moves that were added to a file's bare position are not those of its players.
  const isAnalysis = game.names && !game.recorded && main.length > 0;
  const own = isAnalysis ? { Event: "Analysis" } : { Event: "selfplay play", ...players };
  const about = game.names && !isAnalysis ? { tags: game.tags, result: game.result } : { tags: own };
  const { text } = await ask("download", { ...requestFor(0), ...written(game, main, game.nodes[0]), ...about });
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  element("a", { href, download: game.game + recordSuffix }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

const actions = {
  new: () => openSetup(game, begin),
  "play-on": () => openSetup(game, begin, { ...requestFor(game.at), side: view?.side ?? 0 }),
  open: () => $("#file").click(),
  games: () => openGames(game, begin, resume),
  save,
  hint,
  write: () => editComment(game, refresh),
  undo: () => (steps.pop() ? refresh() : goTo(lastOwnMove().parent, lastOwnMove().steps)),
  redo: () => goTo(lineAfter(game, game.at).find((id) => !nextOf(game, id) || isOwnChoice(nextOf(game, id)))),
  flip: () => change({ bottom: 1 - game.bottom }),
  pause: () => change({ isPaused: !game.isPaused }),
  review: () => change({ wantsReview: true }),
  "show-analysis": () => change({ showsAnalysis: !game.showsAnalysis }),
  position: () => $("#position").select(),
  first: () => goTo(0),
  back: () => goTo(game.nodes[game.at].parent),
  forward: () => goTo(nextOf(game, game.at)),
  last: () => goTo(lineAfter(game, game.at).at(-1)),
  "main-line": () => goTo(forkOf(game, game.at)),
  "start-launched": () => begin(structuredClone(setup.first)),
  error: () => {},
};

// An error stays until the person does something else, so that the computer's next move cannot wipe it away.
function acting(act) {
  return () => {
    showText($("#error"), "");
    return Promise.resolve().then(() => act()).catch(report);
  };
}
for (const [id, act] of Object.entries(actions)) $(`#${id}`).onclick = acting(act);

$("#file").onchange = async ({ target }) => {
  await acting(() => target.files.length && openFile(target.files[0], game, begin, resume))();
  target.value = "";
};
$("#typed").onsubmit = (event) => {
  event.preventDefault();
  const input = $("#typed input");
  if (!input.value.trim() || !isPlayable()) return;
  playOwn(input.value);
  input.value = "";
};
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last" }[event.key];
  if (!step || event.altKey || event.metaKey || event.target.closest("input, dialog")) return;
  event.preventDefault();
  actions[step]();
});

// The second half of a double click must not press whatever has taken the place of the first half's button.
let lastPressed;
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button && button !== lastPressed) event.stopPropagation();
  else lastPressed = button;
}, { capture: true });

try {
  setup = await ask("setup");
  const [kept, isNew] = [storedGame(), isNewLaunch(setup.first)];
  const goesOn = kept && (!isNew || hasMoves(kept));
  await (goesOn ? resume(kept) : begin(structuredClone(setup.first)));
  if (isNew && game === kept) {
    const launched = `The server now offers ${setup.first.game} against ${setup.first.players.find(Boolean)}.`;
    showNotice(`Your game is kept. ${$("#notice span").textContent} ${launched}`, true);
  }
} catch (failure) {
  report(failure);
}
