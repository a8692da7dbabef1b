"""An image loader that delivers each sample once, and a watch or an audit for anyone else's.

Importing this needs the standard library alone. CFFI and libloaderlab are loaded when the first
Loader is made, and CUDA only when one asks for that device.
"""

from .auditing import Audit, AuditError, audit
from .batch import Array, Batch
from .errors import (
    DatasetError,
    DegradedWarning,
    DeviceError,
    LoaderError,
    LoaderWarning,
    OptionError,
    ResourceError,
    SampleError,
    SkipWarning,
    StateError,
    StorageError,
    WorkerError,
    WorkerLostWarning,
)
from .loader import Info, Loader, Skip
from .watching import watch

__all__ = [
    "Array",
    "Audit",
    "AuditError",
    "Batch",
    "DatasetError",
    "DegradedWarning",
    "DeviceError",
    "Info",
    "Loader",
    "LoaderError",
    "LoaderWarning",
    "OptionError",
    "ResourceError",
    "SampleError",
    "Skip",
    "SkipWarning",
    "StateError",
    "StorageError",
    "WorkerError",
    "WorkerLostWarning",
    "audit",
    "watch",
]
