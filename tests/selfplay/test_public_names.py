"""Every public name is documented, with its arguments and an example that runs."""

import doctest
import inspect

import pytest

import selfplay
from selfplay import kit

PUBLIC = {
    f"{module.__name__}.{name}": value
    for module in (selfplay, kit)
    for name in module.__all__
    if callable(value := getattr(module, name)) and name != "Words"  # that is only a type for annotations
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_explains_its_arguments_and_has_an_example(name):
    value = inspect.unwrap(getattr(PUBLIC[name], "py_func", PUBLIC[name]))
    assert ">>> " in value.__doc__
    if inspect.isfunction(value):
        assert "Returns:" in value.__doc__ or "Yields:" in value.__doc__
        for argument in inspect.signature(value).parameters:
            assert f"{argument}:" in value.__doc__


@pytest.mark.parametrize("name", [*PUBLIC, "selfplay.kit"])
def test_the_examples_in_its_docstring_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    value, runner = PUBLIC.get(name, kit), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(getattr(value, "py_func", value), name, module=None, globs={}):
        runner.run(test)
    assert runner.tries > 0
    assert runner.failures == 0
