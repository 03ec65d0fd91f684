name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make-test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make test

  colcon:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/srpnmf_ros
      - name: Install the dependencies
        env:
          PIP_BREAK_SYSTEM_PACKAGES: "1"
        run: |
          apt-get update
          apt-get install -y libasound2-plugins pulseaudio pulseaudio-utils vorbis-tools
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
          python3 -m pip install --user sounddevice 'rosbags~=0.11.9'
      - name: Build and test
        run: |
          # shellcheck disable=SC1090
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
          # The tests import the checkout, so look at the installed package first.
          (source install/setup.bash && python3 -c 'from srpnmf_ros import Localizer')
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
