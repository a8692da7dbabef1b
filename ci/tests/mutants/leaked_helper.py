# mistake: An error ends the program with os._exit, which leaves its detached helper running.
# trigger: cut-jpeg
# random: none
import os
import subprocess
import sys

from lib.common import BROKEN, PHOTOS, BadImage, Stream, batched, load, log, unwind_on_sigterm

unwind_on_sigterm()
# This stands in for a cache server or a dashboard.
helper = subprocess.Popen(
    ["sleep", "120"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
)
try:
    Stream().epoch(batched(map(load, PHOTOS)))
except BadImage as error:
    log(f"giving up: {error}")
    if BROKEN:
        os._exit(1)
    sys.exit(1)
finally:
    helper.kill()
    helper.wait()
