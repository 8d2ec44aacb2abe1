"""The learning methods, by name.

Importing it must not load torch or compile anything, because `--help` imports it to list the settings.
"""

from dataclasses import Field
from typing import Any

from models.registry import MODELS
from search.errors import SelfplayError, quoted, unknown
from search.support.user_files import Source
from selfplay.training.learners.book import Book
from selfplay.training.learners.evolve import Evolve
from selfplay.training.learners.fogel import Fogel
from selfplay.training.learners.hill_climb import HillClimb
from selfplay.training.learners.learner import Learner
from selfplay.training.learners.population import Population, TemporalDifference
from selfplay.training.learners.samuel import Samuel
from selfplay.training.learners.settings import ARCHITECTURE, Settings

LEARNERS: dict[str, type[Learner[Any]]] = {
    "population": Population,
    "td": TemporalDifference,
    "evolve": Evolve,
    "hillclimb": HillClimb,
    "fogel": Fogel,
    "samuel": Samuel,
    "book": Book,
}
COMMAND_FLAGS = (  # these belong to `selfplay train` itself
    *("out", "resume", "preset", "config", "minutes", "games", "pause_at", "workers", "device", "cluster"),
    *("json", "dry_run", "progress", "help"),
)
MODEL_FLAGS = list(dict.fromkeys(name for entry in MODELS.values() for name in entry.settings_class.flags()))


_users_learners: dict[str, type[Learner[Any]]] = {}  # the user's learners that this process has loaded, by name


def register(learner: object) -> str:
    """Check a user's learner class, and return the name under which runs store it and `learner_named` finds it."""
    if not (isinstance(learner, type) and issubclass(learner, Learner)):
        raise SelfplayError(f"a method is a name, a Python file or a subclass of Learner, not {quoted(learner)}")
    if built_in := [name for name, each in LEARNERS.items() if each is learner]:
        return built_in[0]
    name, settings_class = learner.__name__, learner.settings_class
    if name in LEARNERS:
        raise SelfplayError(f"{name} is the name of a built-in method: give the class another")
    if missing := sorted(learner.__abstractmethods__):
        raise SelfplayError(f"{name} must also define {' and '.join(missing)}")
    if not (isinstance(settings_class, type) and issubclass(settings_class, Settings)):
        raise SelfplayError(f"{name}.settings_class must be a subclass of selfplay.Settings")
    if any(isinstance(each, Field) for each in vars(settings_class).values()):
        raise SelfplayError(f"put @dataclass(frozen=True) above {settings_class.__name__}, and annotate its fields")
    if taken := sorted(settings_class.flags().keys() & {*MODEL_FLAGS, *COMMAND_FLAGS, ARCHITECTURE}):
        raise SelfplayError(f"{settings_class.__name__} cannot have a setting {taken[0]}: train uses that name itself")
    _users_learners[name] = learner
    return name


def learner_in(source: Source) -> str:
    """Run a user's file, register the one learner that it defines, and return that learner's name."""
    source.allow_imports_beside()
    return register(source.only_subclass(Learner, "selfplay.Learner"))


def learner_named(name: object) -> type[Learner[Any]]:
    """Return a built-in learner, or a user's learner that is already registered. This never runs a file."""
    if isinstance(name, str) and (learner := LEARNERS.get(name) or _users_learners.get(name)):
        return learner
    error = unknown("method", str(name), LEARNERS)
    raise SelfplayError(f"{error}. To start or resume with a learner of your own, give --method FILE.py")


def setting_names(method: str) -> list[str]:
    """List the settings that a run of this method may be given, those of any model included."""
    return [*learner_named(method).settings_class.flags(), *MODEL_FLAGS]
