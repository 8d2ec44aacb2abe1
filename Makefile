# Short names for the tasks of make.py.
PYTHON ?= python3

.PHONY: train test test-slow lint
.NOTPARALLEL:

train test test-slow lint:
	$(PYTHON) make.py $@
