// This module keeps games in the browser. Each tab has its own game in sessionStorage, which survives a reload. The
// latest games of all the tabs are also in localStorage, which survives a closed tab and a new game.

import { newNodes } from "./tree.js";

const [CURRENT, EARLIER, LAUNCH] = ["selfplay-game-2", "selfplay-games-2", "selfplay-game-1-launch"];
const VERSION_1 = "selfplay-game-1"; // That version held a list of moves in place of a tree.
const GAMES_KEPT = 30;

export const hasMoves = (game) => game?.nodes.some((node) => node.move && !node.isChance) ?? false;
export const earlierGames = () => JSON.parse(localStorage.getItem(EARLIER)) ?? [];

export function store(game) {
  sessionStorage.setItem(CURRENT, JSON.stringify(game));
  // A game from a file is safe in that file, until it has side lines.
  if (!hasMoves(game) || game.nodes.length === game.recorded + 1) return;
  const others = earlierGames().filter(({ id }) => id !== game.id);
  localStorage.setItem(EARLIER, JSON.stringify([game, ...others].slice(0, GAMES_KEPT)));
}

export function storedGame() {
  const [current, old] = [CURRENT, VERSION_1].map((key) => JSON.parse(sessionStorage.getItem(key)));
  if (current || !old) return current;
  const { moves, comments, ply, ...rest } = old;
  return { ...rest, id: Date.now(), nodes: newNodes(moves, comments), at: ply, recorded: old.names ? moves.length : 0 };
}

// Say whether the server has been started with another game or player since this tab last asked.
export function isNewLaunch(first) {
  const before = sessionStorage.getItem(LAUNCH);
  sessionStorage.setItem(LAUNCH, JSON.stringify(first));
  return before !== JSON.stringify(first);
}
