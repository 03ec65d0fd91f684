"""These are in `options` now."""

from srpnmf_ros.cli.options import device_options, seconds_option  # noqa: F401
