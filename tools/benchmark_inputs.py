"""The synthetic inputs of tools/benchmark. They are the same on every run, and are yielded in pieces."""

import json
import random
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

START = datetime(2026, 7, 21, tzinfo=timezone.utc)
SANDBOX = "/System/Library/Extensions/Sandbox.kext/Contents/MacOS/Sandbox"
CHATTER = {
    "/usr/libexec/powerd": "Process caffeinate.{} Released PreventUserIdleSystemSleep, age 00:00:{}",
    "/usr/libexec/symptomsd": 'flow {} of "en0" is idle\nrx {} tx 0',
    "/usr/sbin/cfprefsd": "wrote the key <private> of the domain <private> for pid {}, generation {}",
    "/usr/libexec/lsd": "the App Sandbox container {} was looked up for the unit {}",
}
REFUSED = (
    "file-read-data /Users/ren/site/lib/unit{}.js",
    "file-write-create /Users/ren/.cache/objects/{}.bin",
    "mach-lookup com.apple.dnssd.service",
    "sysctl-read kern.iossupportversion",
)


def log_record(when: datetime, message: str, process: str, sender: str, number: int) -> bytes:
    """With every field that `log show --style ndjson` prints, in its spelling."""
    image = f"{number % 7:08X}-61C4-3E0B-9A55-0D2F7B18C6E3"
    record = {
        **{"timezoneName": "", "messageType": "Default", "eventType": "logEvent", "source": None},
        **{"formatString": "%{public}s", "userID": 0, "activityIdentifier": 0, "subsystem": "", "category": ""},
        **{"threadID": 7000 + number % 99991, "senderImageUUID": image},
        **{"backtrace": {"frames": [{"imageOffset": 81920, "imageUUID": image}]}, "bootUUID": ""},
        **{"processImagePath": process, "senderImagePath": sender, "timestamp": f"{when:%F %T.%f%z}"},
        **{"machTimestamp": number * 48000, "eventMessage": message, "processImageUUID": image},
        **{"traceID": 2**49 + number, "processID": 0 if sender == SANDBOX else 300 + len(process)},
        **{"senderProgramCounter": 81920, "parentActivityIdentifier": 0},
    }
    return json.dumps(record, separators=(",", ":")).replace("/", "\\/").encode() + b"\n"


def log_export(megabytes: int, share_of_denials: float) -> Iterator[bytes]:
    chance, size, number = random.Random(1), 0, 0
    while size < megabytes * 10**6:
        number += 1
        if chance.random() < share_of_denials:
            refused = chance.choice(REFUSED).format(chance.randrange(2000))
            message, process, sender = (
                f"Sandbox: node({chance.randint(500, 540)}) deny(1) {refused}",
                "/kernel",
                SANDBOX,
            )
        else:
            process = sender = chance.choice(list(CHATTER))
            message = CHATTER[process].format(chance.randrange(99999), chance.randrange(60))
        line = log_record(START + timedelta(milliseconds=2 * number), message, process, sender, number)
        size += len(line)
        yield line


def restyled(log: Path, style: str) -> Iterator[bytes]:
    for number, line in enumerate(log.open()):
        record = json.loads(line)
        stamp, name, pid = record["timestamp"], Path(record["processImagePath"]).name, record["processID"]
        prefix = {
            "default": f"{stamp} 0x1a2b     Default     0x0                  {pid:<6} 0    {name}:",
            "compact": f"{stamp[:23]} Df {name}[{pid}:1a2b]",
            "syslog": f"{stamp}  localhost {name}[{pid}]:",
        }
        if style == "json":
            body = json.dumps(record, indent=2, separators=(",", " : "))[:-1]
            yield (("}," if number else "[") + body).encode()
        else:
            yield f"{prefix[style]} ({Path(record['senderImagePath']).name}) {record['eventMessage']}\n".encode()
    yield b"}]\n" if style == "json" else b""


def error_lines(count: int, timed: bool) -> Iterator[bytes]:
    """What `du` prints of a home that it may not enter, as it is or through a logger."""
    for number in range(count):
        time = f"{START + timedelta(milliseconds=7 * number):%FT%T.%f}"[:-3] + "Z " if timed else ""
        path = f"/Users/ren/Library/Containers/org.tool{number // 40}/Data/f{number}"
        yield f"{time}du: {path}: Operation not permitted\n".encode()


def debug_log(seconds: int, step: int, fails: bool = False) -> Iterator[bytes]:
    error = "[ERROR] EPERM: operation not permitted, open '/Users/ren/data/state.json'"
    for second in range(0, seconds, step):
        message = error if fails and seconds // 2 < second < seconds * 3 // 4 else "[DEBUG] checkpoint written"
        yield f"{START + timedelta(seconds=second):%FT%T}Z {message}\n".encode()


def failing_session(number: int) -> Iterator[bytes]:
    """Claude Code's transcript of 50 calls over a day, of which every tenth is refused."""
    for call in range(50):
        when = START + timedelta(seconds=call * 1700 + number * 613 % 1700)
        path, refused = f"/Users/ren/job{number}/part{call}", call % 10 == number % 10
        output = f"mkdir: {path}: Operation not permitted" if refused else ""
        blocks = {
            "assistant": {"type": "tool_use", "id": f"c{call}", "name": "Bash", "input": {"command": f"mkdir {path}"}},
            "user": {"type": "tool_result", "tool_use_id": f"c{call}", "is_error": refused, "content": output},
        }
        for role, block in blocks.items():
            record = {"type": role, "timestamp": f"{when:%FT%T}Z", "sessionId": f"s{number}", "version": "2.1.216"}
            more = {"cwd": f"/Users/ren/job{number}", "message": {"role": role, "content": [block]}}
            yield json.dumps({**record, **more}).encode() + b"\n"
