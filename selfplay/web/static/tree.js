// A game's moves form a tree, so that no move is ever lost. This module reads and extends that tree.
//
// `game.nodes` lists the positions, and a node's id is its place there. Node 0 is the start. Every other node has its
// `parent` and the `move` that leads to it. A node's first child continues its line, and the others begin side lines.
// In a game from a file, the nodes 1 to `game.recorded` are the file's moves, which stay the main line.

export function newNodes(moves = [], comments = {}) {
  const nodes = [{ children: [], comment: comments[0] }];
  for (const [parent, move] of moves.entries()) {
    nodes[parent].children.push(parent + 1);
    nodes.push({ parent, move, children: [], comment: comments[parent + 1] });
  }
  return nodes;
}

// Return the ids of the moves that lead from the start to a node.
export function pathTo({ nodes }, id) {
  const path = [];
  for (; id; id = nodes[id].parent) path.push(id);
  return path.reverse();
}

export const movesOf = ({ nodes }, ids) => ids.map((id) => nodes[id].move);

// Return the id of the node that continues a node's line, if there is one.
export const nextOf = ({ nodes, recorded }, id) => (id && id === recorded ? undefined : nodes[id].children[0]);

// Return the ids of the moves that follow a node, to the end of its line.
export function lineAfter(game, id) {
  const line = [];
  while ((id = nextOf(game, id))) line.push(id);
  return line;
}

export const mainLine = (game) => lineAfter(game, 0);

// Return the last node of the main line on the way to a node. It is that node itself if it is on the main line.
export function forkOf(game, id) {
  const main = mainLine(game);
  return pathTo(game, id).findLast((each, ply) => main[ply] === each) ?? 0;
}

// Return the side lines that could replace a move. Moves that go on after a file's last one count as such a line.
export function sideLinesAt(game, id) {
  const { parent, children } = game.nodes[id];
  const whole = (first) => [first, ...lineAfter(game, first)];
  const instead = nextOf(game, parent) === id ? game.nodes[parent].children.slice(1) : [];
  return { instead: instead.map(whole), after: id === game.recorded ? children.map(whole) : [] };
}

// Return the id of the node that a move leads to, adding it if it is new, and promote it.
export function follow(game, parent, move) {
  const { nodes } = game;
  let id = nodes[parent].children.find((child) => nodes[child].move === move);
  if (!id) nodes[parent].children.push(id = nodes.push({ parent, move, children: [] }) - 1);
  promote(game, id);
  return id;
}

// Make the moves up to a node the main line, unless the main line is a file's.
export function promote(game, id) {
  for (const each of game.recorded ? [] : pathTo(game, id)) {
    const above = game.nodes[game.nodes[each].parent];
    above.children = [each, ...above.children.filter((child) => child !== each)];
  }
}

// Return a line's moves and side lines in the form that the server saves.
export function written(game, line) {
  const variations = line.flatMap((id, index) => {
    const { instead, after } = sideLinesAt(game, id);
    const lines = [...instead.map((side) => written(game, side)), ...after.map((side) => goingOn(game, id, side))];
    return lines.map((side) => ({ ply: index + 1, ...side }));
  });
  return { moves: movesOf(game, line), variations };
}

// A variation must replace a move, so one that goes on after the last move repeats that move first.
function goingOn(game, last, line) {
  const { moves, variations } = written(game, line);
  return { moves: [game.nodes[last].move, ...moves], variations: variations.map((side) => ({ ...side, ply: side.ply + 1 })) };
}
