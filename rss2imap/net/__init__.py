"""HTTP with a deadline, a size limit and a guard on private addresses."""

import sys
import warnings

# requests loads a character detector, if it finds one, for Response.text. We read only bytes, and it costs 3 MiB.
_detectors = [name for name in ("chardet", "charset_normalizer") if name not in sys.modules]
sys.modules.update(dict.fromkeys(_detectors))  # type: ignore[arg-type]
try:
    with warnings.catch_warnings(action="ignore"):
        import requests  # noqa: F401
finally:
    for _name in _detectors:
        del sys.modules[_name]
