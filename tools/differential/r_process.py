"""One R process that answers many requests. Its replies are kept on disk for the next run."""

import hashlib
import io
import os
import shutil
import subprocess
import tempfile
import threading
import zlib
from pathlib import Path
from typing import Any, Self

from tools.differential.wire import decode, encode

_HERE = Path(__file__).parent
_SECONDS = 60


class RFailed(Exception):
    """R crashed or gave no reply in time. The next request starts another."""


class RProcess:
    def __init__(self, cache: Path | None) -> None:
        program = shutil.which("Rscript")
        if program is None:
            raise SystemExit("This tool needs R: put Rscript on PATH.")
        version = subprocess.run([program, "--version"], capture_output=True, check=True).stdout
        scripts = b"".join(path.read_bytes() for path in sorted(_HERE.glob("*.R")))
        self.salt = hashlib.sha256(version + scripts).digest()
        self.cache, self.folder = cache, Path(tempfile.mkdtemp())
        self.command = [program, "--vanilla", str(_HERE / "server.R"), str(_HERE)]
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        shutil.rmtree(self.folder)

    def ask(self, task: str, **fields: Any) -> dict[str, Any]:
        """Call the R function named `task` on a list of the fields."""
        request = encode({"task": task, **fields})
        kept = self.cache and self.cache / hashlib.sha256(self.salt + request).hexdigest()
        if kept and kept.exists():
            return decode(io.BytesIO(zlib.decompress(kept.read_bytes())))
        reply = self._exchange(request)
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            partial = kept.with_suffix(f".{os.getpid()}")
            partial.write_bytes(zlib.compress(reply, 1))
            partial.replace(kept)
        return decode(io.BytesIO(reply))

    def _exchange(self, request: bytes) -> bytes:
        process = self.process = self.process or self._start()
        assert process.stdin and process.stdout
        question, reply = self.folder / "request", self.folder / "reply"
        question.write_bytes(request)
        process.stdin.write(f"{question}\n{reply}\n".encode())
        process.stdin.flush()
        (timer := threading.Timer(_SECONDS, process.kill)).start()
        try:
            if b"replied\n" in process.stdout:
                return reply.read_bytes()
        finally:
            timer.cancel()
        self._stop()
        raise RFailed

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.folder,
            env=os.environ | {"LC_ALL": "C.UTF-8", "TZ": "UTC", "OPENBLAS_NUM_THREADS": "1"},
        )

    def _stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None
