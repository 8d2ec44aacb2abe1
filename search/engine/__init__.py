"""This package is the compiled alpha-beta search. A move is searched by these files, in this order:

    searcher     is the Python interface: `Searcher.think` allocates the buffers, searches, and returns a `Thought`
    limits       says when the search stops, and which refinements of alpha-beta it uses
    structs      lays out the search options and the search state that Python and compiled code share
    root         runs iterative deepening over the moves at the root, and breaks ties between them
    opening_book gives a known position's move, so that no search is needed
    negamax      searches the tree below each of those moves, and at each node uses:
      clock        to keep to the time limit
      table        to look up and store positions in the transposition table
      selective    for the thresholds by which unpromising lines are pruned or reduced
      ordering     to try the most promising moves first
    expectiminimax takes the place of `negamax` in a game of chance

`analysis` runs the same search, but reports after each depth. `playout` plays whole games in compiled code, and
`trajectories` holds their results. `python_evaluator` lets the search call a Python function at its leaves.

Importing `negamax` compiles it, or loads it from the cache.
"""
