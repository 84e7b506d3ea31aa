# Everything here needs only Python 3.11 or later, make, a C++ compiler and the package index.

PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
PACKAGE := hsi_lidar_albedo
BUILD := $(CURDIR)/build/make
JOBS ?= $(shell nproc)

# The wheels are this environment's only ROS, even in a shell that has sourced another.
unexport PYTHONPATH LD_LIBRARY_PATH RMW_IMPLEMENTATION
export AMENT_PREFIX_PATH := $(VENV)
export CMAKE_PREFIX_PATH := $(VENV)
export VIRTUAL_ENV := $(VENV)
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint messages environment

demo: messages
	python -m $(PACKAGE).nodes.harness.demo out

test: lint messages
	python -m pytest --numprocesses $(JOBS) --dist loadfile $(PYTEST_OPTIONS)

lint: .venv/tools.stamp
	ruff check .
	ruff format --check .
	lint-imports --no-cache
	mypy

environment: .venv/tools.stamp
messages: .venv/messages.stamp

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/package.stamp: pyproject.toml requirements-ros.txt | .venv/bin/python
	python -m pip install --quiet --no-compile --editable . --requirement requirements-ros.txt
	touch $@

.venv/tools.stamp: .venv/package.stamp
	python -m pip install --quiet --no-compile --editable '.[cluster,dev]'
	touch $@

# The messages share the package's name, so their modules go inside it, where git ignores them.
.venv/messages.stamp: requirements-ros.txt CMakeLists.txt package.xml $(wildcard msg/* srv/*) \
        | .venv/package.stamp
	rm -rf "$(BUILD)" $(PACKAGE)/msg $(PACKAGE)/srv
	cmake -S . -B "$(BUILD)" -Wno-dev --log-level=ERROR -DBUILD_TESTING=OFF \
	    -DCMAKE_INSTALL_PREFIX="$(BUILD)/install" -DCMAKE_INSTALL_MESSAGE=NEVER > /dev/null
	cmake --build "$(BUILD)" --parallel $(JOBS) --target install > /dev/null
	cp --remove-destination "$(BUILD)"/install/lib/*.so .venv/lib
	cd "$(BUILD)"/install/lib/python*/site-packages/$(PACKAGE) \
	    && cp -r --remove-destination msg srv *.so "$(CURDIR)/$(PACKAGE)"
	touch $@
