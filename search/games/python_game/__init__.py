"""Games whose rules are ordinary Python.

`definition` has the class that users extend, and `referee` calls its methods. `sample` plays random games, from which
`encoding` works out a network's inputs. `adapter` makes a `Game` of all that, whose `kernels` call back into Python.
"""
