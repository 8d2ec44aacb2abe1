"""The compiled search. A move is searched by these files, in this order:

    searcher     is the Python interface: `Searcher.think` allocates the buffers, searches, and returns a `Thought`
    limits       says when the search stops, and which refinements it uses
    searches     states the contract of a search below the root, and chooses `negamax`, `selective` or `expectiminimax`
    structs      lays out the search options and the search state that Python and compiled code share
    search_state holds those structs and their buffers, and runs the compiled code on them
    root         runs iterative deepening over the moves at the root, and breaks ties between them
    opening_book gives a known position's move, so that no search is needed
    negamax      searches the tree below each of those moves, and at each node uses:
      nodes        for the steps that the searches share: the limits, the draw rules and the evaluation
      table        to look up and store positions in the transposition table
      ordering     to try the most promising moves first

`selective` adds `pruning` and `continuations` to those. `analysis` runs the same search, but reports after each depth.
`playout` plays whole games in compiled code, `batched` plays them side by side, and `trajectories` holds their results.
`python_evaluator` lets the search call a Python function at its leaves. `proof` is the solver's search, and `mcts`
is Monte Carlo tree search.

Importing `searches` compiles them, or loads them from the cache.
"""
