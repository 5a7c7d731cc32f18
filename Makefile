PYTHON ?= python3

.PHONY: demo test
demo: .venv/demo-ready
	.venv/bin/python -m tfpcd.train --config demo --output runs/demo

test: .venv/test-ready
	PATH="$(CURDIR)/.venv/bin:$$PATH" tox

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/demo-ready: setup.cfg | .venv/pyvenv.cfg
	.venv/bin/pip install --editable .
	touch $@

.venv/test-ready: | .venv/pyvenv.cfg
	.venv/bin/pip install tox tox-uv
	touch $@
