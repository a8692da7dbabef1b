"""Lets obstore reach the server of --serve, which has no TLS.

It forgets AWS_ALLOW_HTTP once it is given any client option, as LitData gives it a timeout.
"""

from __future__ import annotations

from typing import Any


def install(module: Any) -> None:
    real = module.S3Store.__new__

    def new(cls: type, *arguments: Any, **options: Any) -> Any:
        if options.get("client_options") is not None:
            options["client_options"] = {"allow_http": True, **options["client_options"]}
        return real(cls, *arguments, **options)

    module.S3Store.__new__ = staticmethod(new)
