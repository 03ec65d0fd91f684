# `make demo` and `make test` do all their own set-up. docs/development.md has the details.

BUILD_PACKAGES := cmake g++ libportaudio2 libsndfile1 python3-dev python3-venv
TEST_PACKAGES := git iproute2 libasound2-plugins nftables pulseaudio pulseaudio-utils

# What the build installs: a new file among these needs a new link to it.
INSTALLED := $(wildcard msg/*) config launch resource scripts

.PHONY: env demo test lint test-current test-oldest parameters calibration

env: .venv/ready

.venv/ready: pyproject.toml package.xml CMakeLists.txt tools/make-env tools/requirements-ros.txt $(INSTALLED)
	@tools/system-packages $(BUILD_PACKAGES)
	@tools/make-env

demo: env
	@tools/ros-env tools/demo

test: lint test-current test-oldest

lint: env
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

test-current: env
	@tools/system-packages $(TEST_PACKAGES)
	TEST_PIP_INSTALL=1 tools/ros-env python -m pytest

test-oldest: env
	@tools/system-packages $(TEST_PACKAGES)
	tools/test-oldest

parameters: env
	.venv/bin/python tools/parameter_tables.py

calibration: env
	.venv/bin/python tools/calibration ../shared/data
