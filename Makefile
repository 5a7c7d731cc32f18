PYTHON ?= python3
# pyenv's shims hide the versions that are not selected, and tox looks for the newest.
PYENV_BINS := $(shell printf "%s:" "$$(pyenv root 2>/dev/null)"/versions/3.1[23]*/bin)

.PHONY: demo docs test
demo: .venv/demo-ready
	.venv/bin/python -m tfpcd.train --config demo --output runs/demo

docs: .venv/demo-ready
	.venv/bin/python docs/make_api.py

test: .venv/test-ready
	PATH="$(CURDIR)/.venv/bin:$(PYENV_BINS)$$PATH" .venv/bin/tox $(TOX_ARGS)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/demo-ready: setup.cfg | .venv/pyvenv.cfg
	@echo "Installing tfpcd and TensorFlow. This takes a few minutes."
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/test-ready: | .venv/pyvenv.cfg
	.venv/bin/pip install tox tox-uv
	touch $@
