# `make demo` and `make test` do all their own set-up. docs/development.md has the details.

BUILD_PACKAGES := cmake g++ libportaudio2 libsndfile1 python3-dev python3-venv
TEST_PACKAGES := git iproute2 libasound2-plugins nftables pulseaudio pulseaudio-utils vorbis-tools

# What the build installs: a new file among these needs a new link to it.
INSTALLED := $(wildcard msg/*) config examples launch resource scripts

IN_PARALLEL := --numprocesses 2 --dist loadfile

.PHONY: env demo test lint test-current test-oldest parameters model

env: .venv/ready

.venv/ready: pyproject.toml package.xml CMakeLists.txt tools/make-env tools/requirements-ros.txt $(INSTALLED)
	@tools/system-packages $(BUILD_PACKAGES)
	@tools/make-env

# colcon needs the older setuptools. The synthesizer's one dependency is for playing aloud.
.venv/training: | .venv/ready
	.venv/bin/pip install --quiet 'torch==2.13.0' 'setuptools<80'
	.venv/bin/pip install --quiet --no-deps 'tinysoundfont==0.3.7'
	@touch $@

demo: env
	@tools/ros-env tools/demo

test: lint test-current test-oldest

lint: env .venv/training
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

test-current: env .venv/training
	@tools/system-packages $(TEST_PACKAGES)
	TEST_PIP_INSTALL=1 tools/ros-env python -m pytest $(IN_PARALLEL)

test-oldest: env
	@tools/system-packages $(TEST_PACKAGES)
	tools/test-oldest $(IN_PARALLEL)

parameters: env
	.venv/bin/python tools/parameter_tables.py

model: env .venv/training
	@tools/system-packages git
	.venv/bin/python -m training $(if $(CACHE),--cache $(CACHE)) $(if $(DOWNLOADS),--downloads $(DOWNLOADS))
