"""How many people are talking, and from where."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from srpnmf_ros.acoustics.geometry import MicArray
    from srpnmf_ros.acoustics.pose import Pose
    from srpnmf_ros.checks.faults import Fault, FaultWarning
    from srpnmf_ros.config.arrays import load_array
    from srpnmf_ros.config.settings import Settings
    from srpnmf_ros.engine.estimate import Estimate, Source
    from srpnmf_ros.engine.localizer import Localizer
    from srpnmf_ros.errors import InputError
    from srpnmf_ros.separation.pipeline import Voice
    from srpnmf_ros.separation.recording import separate
    from srpnmf_ros.separation.separator import Separator

# The generated `msg` package lives in the install tree, which a checkout would otherwise hide.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "Estimate",
    "Fault",
    "FaultWarning",
    "InputError",
    "Localizer",
    "MicArray",
    "Pose",
    "Separator",
    "Settings",
    "Source",
    "Voice",
    "load_array",
    "separate",
]

_MODULES = {
    "Estimate": "engine.estimate",
    "Fault": "checks.faults",
    "FaultWarning": "checks.faults",
    "InputError": "errors",
    "Localizer": "engine.localizer",
    "MicArray": "acoustics.geometry",
    "Pose": "acoustics.pose",
    "Separator": "separation.separator",
    "Settings": "config.settings",
    "Source": "engine.estimate",
    "Voice": "separation.pipeline",
    "load_array": "config.arrays",
    "separate": "separation.recording",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `srpnmf --help` and message subscribers stay light."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
