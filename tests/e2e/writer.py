"""A stand-in for an agent: it reopens a file for each write, and confines itself with Landlock on SIGUSR1.

writer.py session ACCOUNT NAME DATA_FOLDER | writer.py once FILE
"""

import ctypes
import itertools
import json
import os
import signal
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

CREATE_RULESET, RESTRICT_SELF, NO_NEW_PRIVS, WRITE_FILE = 444, 446, 38, 2


def confine(*_):
    libc = ctypes.CDLL(None, use_errno=True)
    ruleset = libc.syscall(CREATE_RULESET, ctypes.byref(ctypes.c_uint64(WRITE_FILE)), 8, 0)
    if ruleset < 0 or libc.prctl(NO_NEW_PRIVS, 1, 0, 0, 0) or libc.syscall(RESTRICT_SELF, ruleset, 0):
        sys.exit(f"Landlock: {os.strerror(ctypes.get_errno())}")


def session(account, name, data):
    signal.signal(signal.SIGUSR1, confine)
    for folder in (account / "debug", account / "sessions", data):
        folder.mkdir(parents=True, exist_ok=True)
    record = {"pid": os.getpid(), "sessionId": name, "startedAt": int(time.time() * 1000), "version": "1.0"}
    (account / f"sessions/{os.getpid()}.json").write_text(json.dumps(record))
    with (account / f"debug/{name}.txt").open("a", buffering=1) as log:
        for count in itertools.count():
            try:
                (data / f"{name}.txt").write_text(str(count))
                message = "[DEBUG] saved"
            except OSError as error:
                message = f"[ERROR] {error}"
            print(datetime.now(timezone.utc).isoformat(timespec="milliseconds"), message, file=log)
            time.sleep(0.1)


if sys.argv[1] == "once":
    confine()
    Path(sys.argv[2]).write_text("refused")
else:
    session(Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]))
